/* The host's code around a sample: read safely, since it may be unloaded, and decoded once. */
#ifndef MW_ARCH_CODE_H
#define MW_ARCH_CODE_H

#include "instruction.h"

#define MW_CODE_CACHE_ENTRIES 1024
#define MW_CODE_WINDOW_BYTES 4096

/* Ready when zero. */
struct mw_code {
    unsigned generation;
    uintptr_t window_start, window_end;        /* of what `window` holds; good for one sample */
    uint8_t window[MW_CODE_WINDOW_BYTES + 16]; /* searched 16 bytes at a time */
    struct mw_instruction cache[MW_CODE_CACHE_ENTRIES];
};

/* Call before each sample. */
void mw_code_begin(struct mw_code *code);
struct mw_instruction mw_code_at(struct mw_code *code, uintptr_t ip);
/* The same, with `previous` and the jumps to it filled in. */
struct mw_instruction mw_code_placed_at(struct mw_code *code, uintptr_t ip);
/* The one before it in memory; MW_OP_INVALID if that is not known. */
struct mw_instruction mw_code_above(struct mw_code *code, const struct mw_instruction *placed);
/* What must have run just before the instruction at `ip`; MW_OP_INVALID if that is not known. */
struct mw_instruction mw_code_before(struct mw_code *code, uintptr_t ip);

#endif
