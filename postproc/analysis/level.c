/*
 * The word has a legacy level (flags) and a newer one (a number, a remote bit and hops). Neither is enough:
 * Skylake's remote DRAM sets no legacy level, Broadwell's has the number of L3, and AMD marks a neighbour's
 * cache in the same node as remote. The order of the tests below settles these conflicts.
 */
#include "analysis/level.h"

/* Spelt out, since older <linux/perf_event.h> lack the newer fields. */
enum {
    LEGACY_MISS = 0x4,
    LEGACY_L1 = 0x8,
    LEGACY_LFB = 0x10,
    LEGACY_L2 = 0x20,
    LEGACY_L3 = 0x40,
    LEGACY_LOCAL_RAM = 0x80,
    LEGACY_REMOTE_RAM = 0x300,
    LEGACY_NEAR_CACHE = 0x400,
    LEGACY_FAR_CACHE = 0x800,
    LEGACY_IO_OR_UNCACHED = 0x3000,
};

enum {
    NUMBER_L1 = 1,
    NUMBER_L2,
    NUMBER_L3,
    NUMBER_L4,
    NUMBER_L2_MISS_BUFFER,
    NUMBER_MEMORY_SIDE_CACHE,
    NUMBER_L0,
    NUMBER_UNCACHED,
    NUMBER_CXL,
    NUMBER_IO,
    NUMBER_ANY_CACHE,
    NUMBER_LFB,
    NUMBER_RAM,
    NUMBER_PMEM,
};

enum {
    HOPS_SAME_NODE = 1,
    REGION_MMIO = 7,
    TLB_HIT = 2,
    TLB_MISS = 4,
};

struct source {
    unsigned legacy, number, region;
    bool hitm, forwarded, remote, same_node;
};

const char *const mw_level_names[MW_LEVELS] = {
    "l1",           "lfb",        "l2",          "l3",         "local_dram", "remote_dram",
    "remote_cache", "hitm_local", "hitm_remote", "far_memory", "io",         "unknown",
};

static unsigned field(uint64_t data_src, unsigned shift, unsigned width)
{
    return data_src >> shift & ((1u << width) - 1);
}

static enum mw_level memory_level(const struct source *s)
{
    if (s->legacy & LEGACY_IO_OR_UNCACHED || s->number == NUMBER_UNCACHED || s->number == NUMBER_IO ||
        s->region == REGION_MMIO)
        return MW_LEVEL_IO;
    if (s->number == NUMBER_PMEM || s->number == NUMBER_CXL)
        return MW_LEVEL_FAR_MEMORY;
    if (s->legacy & LEGACY_REMOTE_RAM)
        return MW_LEVEL_REMOTE_DRAM;
    if (s->legacy & LEGACY_LOCAL_RAM)
        return MW_LEVEL_LOCAL_DRAM;
    if (s->number == NUMBER_RAM && !s->hitm && !s->forwarded)
        return s->remote ? MW_LEVEL_REMOTE_DRAM : MW_LEVEL_LOCAL_DRAM;
    return MW_LEVEL_UNKNOWN;
}

static enum mw_level cache_level(const struct source *s)
{
    if (!s->same_node && (s->remote || s->legacy & LEGACY_FAR_CACHE))
        return s->hitm ? MW_LEVEL_HITM_REMOTE : MW_LEVEL_REMOTE_CACHE;
    if (s->hitm)
        return MW_LEVEL_HITM_LOCAL;
    if (s->same_node || s->legacy & LEGACY_NEAR_CACHE)
        return MW_LEVEL_L3;
    if (s->legacy & LEGACY_MISS) /* the level is where it was not found */
        return MW_LEVEL_UNKNOWN;
    if (s->number == NUMBER_L1 || s->number == NUMBER_L0 || s->legacy & LEGACY_L1)
        return MW_LEVEL_L1;
    if (s->number == NUMBER_LFB || s->number == NUMBER_L2_MISS_BUFFER || s->legacy & LEGACY_LFB)
        return MW_LEVEL_LFB;
    if (s->number == NUMBER_L2 || s->legacy & LEGACY_L2)
        return MW_LEVEL_L2;
    if (s->number == NUMBER_L3 || s->number == NUMBER_L4 || s->number == NUMBER_MEMORY_SIDE_CACHE ||
        s->number == NUMBER_ANY_CACHE || s->legacy & LEGACY_L3)
        return MW_LEVEL_L3;
    return MW_LEVEL_UNKNOWN;
}

enum mw_level mw_level_of(uint64_t data_src)
{
    struct source source = {
        .legacy = field(data_src, 5, 14),
        .hitm = field(data_src, 23, 1),
        .number = field(data_src, 33, 4),
        .remote = field(data_src, 37, 1),
        .forwarded = field(data_src, 38, 1),
        .same_node = field(data_src, 43, 3) == HOPS_SAME_NODE,
        .region = field(data_src, 46, 5),
    };
    enum mw_level level = memory_level(&source);
    return level != MW_LEVEL_UNKNOWN ? level : cache_level(&source);
}

static unsigned tlb_flags(uint64_t data_src)
{
    return field(data_src, 26, 7);
}

bool mw_level_tlb_known(uint64_t data_src)
{
    return tlb_flags(data_src) & (TLB_HIT | TLB_MISS);
}

bool mw_level_tlb_miss(uint64_t data_src)
{
    return tlb_flags(data_src) & TLB_MISS;
}
