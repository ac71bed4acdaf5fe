/* Follows the return addresses on the calling thread's stack. */
#ifndef MW_UNWIND_WALK_H
#define MW_UNWIND_WALK_H

#include "unwind/trail.h"

struct mw_walk {
    const uintptr_t *frame; /* the wrapper's */
    uintptr_t span;         /* how far above it the stack may be read */
    uintptr_t *frames;      /* filled innermost first */
    unsigned most;          /* of them, at least 1 */

    unsigned depth;
    bool whole;    /* it reached the thread's first frame */
    uint64_t hash; /* of the frames */
};

MW_INLINE uint64_t mw_walk_hash_step(uint64_t hash, uintptr_t return_address)
{
    return (hash + return_address) * MW_GOLDEN;
}

/* False if it stopped for want of a rule. */
bool mw_walk(struct mw_walk *walk);
/* The same, and lays `trail` anew. */
bool mw_walk_laying(struct mw_walk *walk, struct mw_trail *trail);
/* Learns the rules that it lacks. With signals blocked. */
void mw_walk_learning(struct mw_walk *walk);

#endif
