#include "unwind/rules.h"

#include "os/lock.h"
#include "os/memory.h"

#include <string.h>

/* An entry may lie this far past its place. */
#define TRIES 8
#define ENTRIES ((1u << MW_RULES_BITS) + TRIES)
#define ODD_RULES 4096
#define CODE_UNKNOWN 0

uint64_t *mw_rules;
struct mw_rule mw_odd_rules[ODD_RULES];

static unsigned odd_count;
static struct mw_lock lock;

static uint32_t odd_code(struct mw_rule rule)
{
    for (unsigned code = 0; code < odd_count; code++)
        if (!memcmp(&mw_odd_rules[code], &rule, sizeof(rule)))
            return code;
    if (odd_count == ODD_RULES)
        return CODE_UNKNOWN;
    mw_odd_rules[odd_count] = rule;
    return odd_count++;
}

static uint32_t code_of(struct mw_rule rule)
{
    int bp_words = -rule.bp_offset / 8;
    bool bp_fits = rule.bp == MW_BP_UNCHANGED ||
                   (rule.bp == MW_BP_NEAR_CFA && bp_words > 0 && bp_words <= MW_CODE_BP_WORDS);
    if (rule.cfa == MW_CFA_FROM_SP && bp_fits && rule.cfa_offset > 0 &&
        rule.cfa_offset <= MW_CODE_FRAME_BYTES)
        return MW_CODE_PLAIN | rule.cfa_offset | bp_words;
    return odd_code(rule);
}

uint32_t mw_rule_known(uintptr_t return_address)
{
    for (unsigned i = 0; i < TRIES; i++) {
        uint64_t code = MW_LOAD(mw_rules[mw_rule_place(return_address) + i]) ^ return_address << MW_CODE_BITS;
        if (code < MW_CODE_NONE)
            return code;
    }
    return MW_CODE_NONE;
}

uint32_t mw_rule_learn(uintptr_t return_address)
{
    mw_lock(&lock);
    uint32_t code = mw_rule_known(return_address);
    if (code == MW_CODE_NONE) {
        uint64_t *entry = &mw_rules[mw_rule_place(return_address)];
        unsigned skipped = 0;
        while (skipped < TRIES && entry[skipped])
            skipped++;
        code = code_of(mw_cfi_rule(return_address));
        /* Release: pairs with the readers' loads, so that they also see an odd rule. */
        MW_STORE(entry[skipped < TRIES ? skipped : mw_arch_ticks() / 64 % TRIES],
                 return_address << MW_CODE_BITS | code);
    }
    mw_unlock(&lock);
    return code;
}

bool mw_rules_start(void)
{
    mw_odd_rules[MW_CODE_CHAINED] = (struct mw_rule){ 16, -16, MW_CFA_FROM_BP, MW_BP_NEAR_CFA };
    odd_count = MW_CODE_CHAINED + 1;
    mw_rules = mw_map(ENTRIES * sizeof(*mw_rules));
    return mw_rules && mw_cfi_start();
}

void mw_rules_forget(uintptr_t start, uintptr_t end)
{
    size_t first = mw_rule_place(start), last = first + (end - start) / MW_RULE_SPACING + 1 + TRIES;
    bool wraps = last > 1u << MW_RULES_BITS;
    mw_lock(&lock);
    for (size_t i = wraps ? 0 : first; i < (wraps ? ENTRIES : last); i++)
        if (mw_rules[i] >> MW_CODE_BITS >= start && mw_rules[i] >> MW_CODE_BITS < end)
            MW_STORE(mw_rules[i], 0);
    mw_unlock(&lock);
}

void mw_rules_after_fork(void)
{
    if (mw_lock_reset(&lock))
        mw_cfi_stop();
}
