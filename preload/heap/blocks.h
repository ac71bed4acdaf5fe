/* Live blocks of any size, which must not overlap. */
#ifndef MW_HEAP_BLOCKS_H
#define MW_HEAP_BLOCKS_H

#include "heap/large.h"
#include "heap/small.h"

/* Empty when zero. Large and sparse: take it from mw_map. */
struct mw_blocks {
    struct mw_small_table small;
    struct mw_large_table large;
};

MW_INLINE bool mw_blocks_cover(uintptr_t address)
{
    return !(address >> MW_ARCH_ADDRESS_BITS);
}

MW_INLINE void mw_blocks_add(struct mw_blocks *blocks, struct mw_arena *arena, struct mw_block block)
{
    if (MW_UNLIKELY(!mw_blocks_cover(block.start | block.bytes)))
        return;
    if (MW_LIKELY(block.bytes - 1 < MW_SMALL_BYTES))
        mw_small_add(&blocks->small, arena, block);
    else if (block.bytes)
        mw_large_add(&blocks->large, block);
}

MW_INLINE bool mw_blocks_remove(struct mw_blocks *blocks, uintptr_t start, struct mw_block *out)
{
    if (MW_UNLIKELY(!mw_blocks_cover(start)))
        return false;
    uint64_t entry = mw_small_remove(&blocks->small, start);
    if (MW_LIKELY(entry)) {
        *out = mw_small_unpack(entry, MW_PAGE_DOWN(start));
        return true;
    }
    struct mw_block large; /* apart from *out, which can then stay in registers */
    if (!mw_large_remove(&blocks->large, start, &large))
        return false;
    *out = large;
    return true;
}

static inline bool mw_blocks_find(struct mw_blocks *blocks, uintptr_t address, struct mw_block *out)
{
    return mw_blocks_cover(address) &&
           (mw_small_find(&blocks->small, address, out) || mw_large_find(&blocks->large, address, out));
}

#endif
