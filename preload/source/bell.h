/*
 * A thread can fill its ring of page faults in a few milliseconds, at any time. So a drain thread has the
 * kernel wake it: a second event counts the same faults, and sends it a signal for each quarter of the ring.
 */
#ifndef MW_SOURCE_BELL_H
#define MW_SOURCE_BELL_H

#include "runtime/thread.h"

/* Ready when zero. */
struct mw_bell {
    uint64_t born_ns; /* of the thread that it was last set for */
    uint64_t id;      /* 0 without an event */
    int fd;
};

/* By a drain thread with descriptors of its own, holding the thread's lock. Does nothing if it is set
 * already. */
void mw_bell_set(struct mw_bell *bell, const struct mw_thread *thread);
/* By a drain thread. Returns early if a bell has rung since the last call. */
void mw_bell_await(uint64_t timeout_ns);
void mw_bell_ring(int drain_tid);

#endif
