/* A huge array in two levels, whose leaves are mapped on first use and never move. Takes no lock. */
#ifndef MW_HEAP_SPARSE_H
#define MW_HEAP_SPARSE_H

#include "os/memory.h"
#include "os/sys.h"

#define MW_LEAF_SHIFT 18
#define MW_LEAF_ITEMS ((uintptr_t)1 << MW_LEAF_SHIFT)
/* Enough leaves for one item per page of the address space. */
#define MW_PAGE_LEAVES ((uintptr_t)1 << (MW_ARCH_ADDRESS_BITS - MW_PAGE_SHIFT - MW_LEAF_SHIFT))

MW_INLINE void *mw_sparse_find(void **leaves, uintptr_t index, size_t item_bytes)
{
    char *leaf = MW_LOAD(leaves[index >> MW_LEAF_SHIFT]);
    return leaf ? leaf + (index & (MW_LEAF_ITEMS - 1)) * item_bytes : nullptr;
}

static inline void *mw_sparse_make(void **leaves, uintptr_t index, size_t item_bytes)
{
    void **place = &leaves[index >> MW_LEAF_SHIFT];
    if (MW_UNLIKELY(!MW_LOAD(*place))) {
        void *absent = nullptr, *leaf = mw_map(MW_LEAF_ITEMS * item_bytes);
        if (!__atomic_compare_exchange_n(place, &absent, leaf, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            mw_unmap(leaf, MW_LEAF_ITEMS * item_bytes);
    }
    return mw_sparse_find(leaves, index, item_bytes);
}

#endif
