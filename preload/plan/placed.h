/* The blocks that carry a policy of ours, which must go before their memory is used again. Takes no lock. */
#ifndef MW_PLAN_PLACED_H
#define MW_PLAN_PLACED_H

#include "runtime/thread.h"

#define MW_PLACED_SET_BITS 10
#define MW_PLACED_WAYS 8

struct mw_placed_block {
    uintptr_t from, to; /* whole pages */
    uint32_t ranges, entry;
};

struct mw_placed {
    uintptr_t passed_below; /* no block at a lower address is placed or our own; 0 while recording */
    uint8_t counts[1 << MW_PLACED_SET_BITS]; /* of each set's blocks: all that most frees look at */
    uintptr_t keys[1 << MW_PLACED_SET_BITS][MW_PLACED_WAYS];
    struct mw_placed_block blocks[1 << MW_PLACED_SET_BITS][MW_PLACED_WAYS];
    uint64_t ranges;
};

extern MW_HIDDEN struct mw_placed mw_placed;

/* False if the table is full, or the process would have too many mappings. */
bool mw_placed_add(uintptr_t start, bool is_mapping, struct mw_placed_block block);

/* For a block that mw_placed_add has just taken, inside mw_aside. */
void mw_placed_undo(uintptr_t start, bool is_mapping);

unsigned mw_placed_search(struct mw_thread *recorder, uintptr_t start);

MW_INLINE unsigned mw_placed_set(uintptr_t key)
{
    return key * MW_GOLDEN >> (64 - MW_PLACED_SET_BITS);
}

MW_INLINE bool mw_placed_may_hold(const void *start)
{
    return MW_UNLIKELY(MW_LOAD(mw_placed.counts[mw_placed_set((uintptr_t)start)]));
}

/* Before a block is freed or resized. Returns its entry, or 0 if it was not placed. `recorder` may be
 * nullptr.
 */
MW_INLINE unsigned mw_placed_release(struct mw_thread *recorder, const void *start)
{
    return mw_placed_may_hold(start) ? mw_placed_search(recorder, (uintptr_t)start) : 0;
}

/* Before a range is unmapped or mapped over. A block that only loses an end keeps its policy. */
void mw_placed_unmapping(const void *start, uint64_t bytes);
/* Releases every block that overlaps the range. mremap fails on one that policies have cut in pieces. */
void mw_placed_release_range(const void *start, uint64_t bytes);

#endif
