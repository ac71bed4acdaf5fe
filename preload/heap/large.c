#include "heap/large.h"

/* A class's largest block is 1 << CLASS_SHIFT times its smallest. */
#define CLASS_SHIFT 5

static unsigned stretch_shift(unsigned size_class)
{
    return MW_PAGE_SHIFT + CLASS_SHIFT * size_class;
}

/* Each class lies in its own part of one array: a leading bit tells them apart, and the first has none. */
static uintptr_t slot_index(unsigned size_class, uintptr_t address)
{
    uintptr_t top = (uintptr_t)1 << MW_ARCH_ADDRESS_BITS;
    uintptr_t index = address >> stretch_shift(size_class);
    return size_class ? index + (top >> MW_PAGE_SHIFT) + (top >> stretch_shift(size_class)) : index;
}

void mw_large_add(struct mw_large_table *table, struct mw_block block)
{
    unsigned size_class = (63 - __builtin_clzl(block.bytes - 1) - MW_PAGE_SHIFT) / CLASS_SHIFT;
    struct mw_block *slot = mw_sparse_make(table->leaves, slot_index(size_class, block.start), sizeof(*slot));
    if (!slot)
        return;
    if (!(MW_LOAD(table->classes_used) >> size_class & 1))
        __atomic_or_fetch(&table->classes_used, 1u << size_class, __ATOMIC_RELEASE);
    /* Release, birth first: a reader that catches any part of the new block also sees that it is new. */
    MW_STORE(slot->born, block.born);
    MW_STORE(slot->site, block.site);
    MW_STORE(slot->bytes, block.bytes);
    MW_STORE(slot->start, block.start);
}

bool mw_large_remove(struct mw_large_table *table, uintptr_t start, struct mw_block *out)
{
    for (unsigned used = MW_LOAD(table->classes_used); used; used &= used - 1) {
        struct mw_block *slot =
            mw_sparse_find(table->leaves, slot_index(__builtin_ctz(used), start), sizeof(*slot));
        if (slot && MW_LOAD(slot->start) == start) {
            *out = *slot;
            MW_STORE(slot->start, 0);
            return true;
        }
    }
    return false;
}

static bool find_in_class(struct mw_large_table *table, unsigned size_class, uintptr_t address,
                          struct mw_block *out)
{
    for (uintptr_t back = 0; back <= 1u << CLASS_SHIFT && back << stretch_shift(size_class) <= address;
         back++) {
        struct mw_block *slot =
            mw_sparse_find(table->leaves, slot_index(size_class, address) - back, sizeof(*slot));
        uintptr_t start = slot ? MW_LOAD(slot->start) : 0;
        if (!start || start > address)
            continue;
        /* Acquire, birth last: pairs with mw_large_add. */
        out->start = start;
        out->bytes = MW_LOAD(slot->bytes);
        out->site = MW_LOAD(slot->site);
        out->born = MW_LOAD(slot->born);
        return mw_block_holds(out, address);
    }
    return false;
}

bool mw_large_find(struct mw_large_table *table, uintptr_t address, struct mw_block *out)
{
    for (unsigned used = MW_LOAD(table->classes_used); used; used &= used - 1)
        if (find_in_class(table, __builtin_ctz(used), address, out))
            return true;
    return false;
}
