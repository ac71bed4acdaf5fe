/* Classifies perf's data_src word: which part of the memory system served an access. */
#ifndef MW_LEVEL_H
#define MW_LEVEL_H

#include <stdint.h>

/* In the order of the JSON report's run.levels. */
enum mw_level {
    MW_LEVEL_L1,
    MW_LEVEL_LFB, /* a miss already in flight, whose origin is not known */
    MW_LEVEL_L2,
    MW_LEVEL_L3, /* or any further cache in this node */
    MW_LEVEL_LOCAL_DRAM,
    MW_LEVEL_REMOTE_DRAM,
    MW_LEVEL_REMOTE_CACHE,
    MW_LEVEL_HITM_LOCAL, /* a line that another core had modified */
    MW_LEVEL_HITM_REMOTE,
    MW_LEVEL_FAR_MEMORY, /* persistent memory or CXL, on any node */
    MW_LEVEL_IO,         /* or uncached */
    MW_LEVEL_UNKNOWN,
    MW_LEVELS
};

extern const char *const mw_level_names[MW_LEVELS];

/* Takes any value from any vendor; 0 is unknown. */
enum mw_level mw_level_of(uint64_t data_src);

/* Whether the hardware reported on the TLB at all: where it did not, "no miss" means nothing. */
bool mw_level_tlb_known(uint64_t data_src);
bool mw_level_tlb_miss(uint64_t data_src);

#endif
