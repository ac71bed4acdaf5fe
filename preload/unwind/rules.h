/*
 * The unwind rules that have been learnt, at one word each so that a walk stays in the cache. All threads
 * read them without a lock.
 */
#ifndef MW_UNWIND_RULES_H
#define MW_UNWIND_RULES_H

#include "os/sys.h"
#include "unwind/cfi.h"

#define MW_RULES_BITS 16
/* Bytes of code for each place in the table; most calls are longer. */
#define MW_RULE_SPACING 4

/*
 * An entry is a return address, shifted left over a code. A plain code is for a frame of fixed size, and
 * holds that size in bytes; its lowest bits say how many words below the CFA the frame pointer is saved, or 0
 * if it is unchanged. Any other code is an index into mw_odd_rules.
 */
#define MW_CODE_BITS 17
#define MW_CODE_PLAIN 0x10000
#define MW_CODE_BP_WORDS 7
#define MW_CODE_FRAME_BYTES 0xfff8
/* An ordinary link in a chain of frame pointers. */
#define MW_CODE_CHAINED 1
#define MW_CODE_NONE (1u << MW_CODE_BITS)

extern MW_HIDDEN uint64_t *mw_rules;
extern MW_HIDDEN struct mw_rule mw_odd_rules[];

/* Nearby code shares pages of the table, so a small program touches few of them. */
MW_INLINE size_t mw_rule_place(uintptr_t return_address)
{
    return return_address / MW_RULE_SPACING % (1u << MW_RULES_BITS);
}

/* Where most are: the code is valid if it is below MW_CODE_NONE. */
MW_INLINE uint64_t mw_rule_at_first_try(uintptr_t return_address)
{
    return MW_LOAD(mw_rules[mw_rule_place(return_address)]) ^ return_address << MW_CODE_BITS;
}

/* Returns a code, or MW_CODE_NONE. */
uint32_t mw_rule_known(uintptr_t return_address);

/* All below run with signals blocked. */
bool mw_rules_start(void);
/* Returns a code. The address must be on the calling thread's stack, which keeps its module loaded. */
uint32_t mw_rule_learn(uintptr_t return_address);
void mw_rules_forget(uintptr_t start, uintptr_t end);
void mw_rules_after_fork(void);

#endif
