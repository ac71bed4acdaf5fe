/*
 * Applies MEMWATCH_PLAN: what the wrappers call. With MEMWATCH_SOURCE=none the process is only placing:
 * every thread is ignored, and the wrappers come here from their pass-through branch.
 */
#ifndef MW_PLAN_PLAN_H
#define MW_PLAN_PLAN_H

#include "mw_plan.h"
#include "plan/placed.h"
#include "runtime/thread.h"

struct mw_plan_state {
    uint64_t least_unrecorded; /* the size from which a pass-through allocation is looked at */
    uint64_t passed_below;     /* a size; 0 while recording */
    bool is_active;
};

extern MW_HIDDEN struct mw_plan_state mw_plan_state;

/* Whether there is a plan and nothing to record. */
bool mw_plan_is_all(void);
/* At start-up, with signals blocked. True if the plan is for this program. `first` is nullptr when only
 * placing.
 */
bool mw_plan_start(struct mw_thread *first, const struct mw_birth *birth);
/* For a process that records nothing, before any block is placed: lets most calls skip the wrappers. */
void mw_plan_pass_the_rest(void);
/* From the constructor. */
void mw_plan_watch_forks(void);
/* Takes back every policy and makes no more system calls. */
void mw_plan_stop(void);
/* At exit: reports the entries that nothing matched. */
void mw_plan_finish(void);

MW_INLINE bool mw_plan_wants(uint64_t bytes)
{
    return MW_UNLIKELY(bytes >= mw_plan_state.least_unrecorded);
}

/* A block of at least MW_PLAN_LEAST_BYTES, while recording. */
void mw_plan_recorded(struct mw_thread *self, const void *start, uint64_t bytes, uint32_t site);
/* One that mw_plan_wants. `frame` is the wrapper's MW_FRAME. Returns `start`. */
void *mw_plan_allocated(void *start, uint64_t bytes, const uintptr_t *frame);
/* The same after realloc, with what mw_placed_release gave for the old block. */
void *mw_plan_resized(void *start, uint64_t bytes, const uintptr_t *frame, unsigned entry);
/* Any new mapping. */
void mw_plan_mapped(void *start, uint64_t bytes, int protection, int flags, const uintptr_t *frame);

/* In the creator, and then in the new thread. */
void mw_plan_thread_coming(void);
void mw_plan_thread_begins(const struct mw_birth *birth);

#endif
