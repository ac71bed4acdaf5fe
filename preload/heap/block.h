/* A block of memory with its life span, and the clock that the span is measured on. */
#ifndef MW_HEAP_BLOCK_H
#define MW_HEAP_BLOCK_H

#include "os/sys.h"

#define MW_SITE_BITS 17
#define MW_MAX_SITES (1u << MW_SITE_BITS)
#define MW_SMALL_BYTES 4096
/* A stamp is 1024 ticks: under a microsecond, which is less than the interrupt that takes a sample. */
#define MW_STAMP_SHIFT 10
#define MW_SMALL_STAMP_BITS 27

struct mw_block {
    uintptr_t start;
    uint64_t bytes;
    /* A stamp, or 0: before any sample still waiting. A small block has its low bits, or a rough birth. */
    uint64_t born;
    uint32_t site;
};

MW_INLINE uint64_t mw_stamp_now(void)
{
    return mw_arch_ticks() >> MW_STAMP_SHIFT;
}

static inline bool mw_block_holds(const struct mw_block *block, uintptr_t address)
{
    return address - block->start < block->bytes;
}

/*
 * Not for a rough birth. `now` must be read after the block was found. A small block's stamp wraps in about a
 * minute, so an old block is now and then taken for a new one; that costs a sample and never misplaces one.
 */
static inline bool mw_block_born_after(const struct mw_block *block, uint64_t stamp, uint64_t now)
{
    uint64_t mask = block->bytes <= MW_SMALL_BYTES ? ((uint64_t)1 << MW_SMALL_STAMP_BITS) - 1 : UINT64_MAX;
    uint64_t skew_between_cpus = 16;
    return block->born && now > stamp && ((block->born - stamp - 1) & mask) < now - stamp + skew_between_cpus;
}

#endif
