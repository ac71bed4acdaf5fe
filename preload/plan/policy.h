/* Turns an entry into mbind calls. Private to plan/. Ranges are whole pages. */
#ifndef MW_PLAN_POLICY_H
#define MW_PLAN_POLICY_H

#include "plan/parse.h"
#include "runtime/thread.h"

/* How many ranges the entry cuts a block of this size into, at most. */
uint64_t mw_policy_ranges(const struct mw_plan_object *object, uint64_t bytes);

/*
 * Inside mw_aside, or at start-up. Covers the whole pages inside the block. `turn` counts the entry's blocks.
 * Returns 0 or -errno. The calls go into the file of `recorder`, unless that is nullptr.
 */
int mw_policy_apply(struct mw_thread *recorder, const struct mw_plan_object *object, uintptr_t start,
                    uint64_t bytes, unsigned turn);

/* From anywhere if `recorder` is nullptr. Pages stay where they are. */
void mw_policy_clear(struct mw_thread *recorder, uintptr_t from, uintptr_t to);

#endif
