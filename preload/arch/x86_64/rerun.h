/* Runs the straight code that led to an access once more, to learn what the sampled registers no longer say.
 */
#ifndef MW_ARCH_RERUN_H
#define MW_ARCH_RERUN_H

#include "code.h"
#include "machine.h"

enum mw_rerun {
    MW_RERUN_EXACTLY,
    MW_RERUN_GUESSING, /* where paths join, takes the one from above */
    MW_RERUN_READING,  /* looks at memory as it is now, though not at the stack */
    MW_RERUN_READING_FRAME,
};

/* Takes a machine as it is just before `access`, with some registers unknown. True if it has worked out those
 * that give the address. */
bool mw_rerun_for_address(struct mw_machine *machine, struct mw_code *code,
                          const struct mw_instruction *access, enum mw_rerun how);

/*
 * Whether a store soon after the load works its address out the same way, as unoptimised code does for
 * `a[i] += x`. The machine's registers may hold anything, and are spoilt.
 */
bool mw_rerun_meets_store(struct mw_machine *machine, struct mw_code *code,
                          const struct mw_instruction *load);

#endif
