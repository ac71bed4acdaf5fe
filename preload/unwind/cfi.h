/* Reads from the unwind tables how to get from a frame to its caller's. One caller at a time. */
#ifndef MW_UNWIND_CFI_H
#define MW_UNWIND_CFI_H

#include <stdint.h>

/* Where the frame ends: its CFA, with the return address just below. */
enum mw_cfa_rule {
    MW_CFA_UNKNOWN,
    MW_CFA_OUTERMOST,
    MW_CFA_FROM_SP,
    MW_CFA_FROM_BP,
    MW_CFA_STORED_NEAR_BP, /* a function that realigned its stack */
};

/* Where the caller's frame pointer is. */
enum mw_bp_rule {
    MW_BP_LOST,
    MW_BP_UNCHANGED,
    MW_BP_NEAR_CFA,
    MW_BP_NEAR_BP,
};

struct mw_rule {
    int32_t cfa_offset;
    int16_t bp_offset;
    uint8_t cfa, bp;
};

/* Allocates, so it belongs to start-up. */
bool mw_cfi_start(void);
/* The address must be on the calling thread's stack, which keeps its module loaded. */
struct mw_rule mw_cfi_rule(uintptr_t return_address);
/* After a fork that caught another thread in here: libunwind's locks may be held for ever. */
void mw_cfi_stop(void);

#endif
