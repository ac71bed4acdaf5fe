/*
 * Thread slots. A thread gets the lowest one free at its creation, and frees it when joined or, if detached,
 * when it ends. That is the same from run to run, so predictions and plans can rest on it.
 */
#ifndef MW_RUNTIME_SLOTS_H
#define MW_RUNTIME_SLOTS_H

#include "runtime/thread.h"

#include <pthread.h>

/* Also carries what a new thread needs to start, so that its creator allocates nothing. */
struct mw_slot {
    struct mw_birth birth;
    void *argument;
    size_t stack_bytes;
    pthread_t handle;
    bool taken, detached, ended;
};

/* nullptr when there are none left. Sets the birth's serial and slot. */
struct mw_slot *mw_slot_take(bool detached);
/* For the calling thread, which nobody may ever join. */
bool mw_slot_adopt(struct mw_birth *birth);
/* Does nothing if the slot has already passed from thread `serial` to another. */
void mw_slot_set_handle(struct mw_slot *slot, uint64_t serial, pthread_t handle);
/* Call before a join or detach, while the handle still names one thread. */
struct mw_slot *mw_slot_find(pthread_t handle);
void mw_slot_release(struct mw_slot *slot);
void mw_slot_detach(struct mw_slot *slot);
void mw_slot_end(uint64_t number);
void mw_slots_after_fork(void);

#endif
