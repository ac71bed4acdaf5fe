/* The blocks that a thread freed last, for other threads' samples that are settled after the free. */
#ifndef MW_HEAP_GRAVES_H
#define MW_HEAP_GRAVES_H

#include "heap/block.h"

#define MW_GRAVES 256

/* One writer, any readers. */
struct mw_graves {
    uint64_t count;
    struct mw_grave {
        struct mw_block block;
        uint64_t alive_until; /* a stamp; it may be early, never late */
    } ring[MW_GRAVES];
};

MW_INLINE void mw_graves_add(struct mw_graves *graves, struct mw_block block, uint64_t alive_until)
{
    uint64_t count = graves->count;
    graves->ring[count % MW_GRAVES] = (struct mw_grave){ block, alive_until };
    /* Release: pairs with both loads in mw_graves_find. */
    MW_STORE(graves->count, count + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

/* Finds a block that held `address` and was freed after `stamp`. `number` counts down to its grave. */
static inline bool mw_graves_find(struct mw_graves *graves, uintptr_t address, uint64_t stamp,
                                  uint64_t *number, struct mw_block *out)
{
    while ((*number)--) {
        struct mw_grave grave = graves->ring[*number % MW_GRAVES];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        bool overwritten = MW_LOAD(graves->count) - *number >= MW_GRAVES;
        if (overwritten || grave.alive_until < stamp)
            return false;
        if (mw_block_holds(&grave.block, address)) {
            *out = grave.block;
            return true;
        }
    }
    return false;
}

#endif
