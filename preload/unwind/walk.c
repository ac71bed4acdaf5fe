#include "unwind/walk.h"

#include "unwind/rules.h"

/* What is known at compile time of a frame: where it ends and where its caller's frame pointer is kept. */
struct layout {
    int32_t cfa, saved_bp; /* from the anchor; saved_bp is a step's `rebase`, or 0 if it is lost */
};

static bool plan_step(struct layout *layout, struct mw_rule rule, struct mw_step *step)
{
    bool rebased = rule.cfa != MW_CFA_FROM_SP, realigned = rule.cfa == MW_CFA_STORED_NEAR_BP;
    if (rule.cfa < MW_CFA_FROM_SP || (rebased && !layout->saved_bp) || (!rebased && rule.cfa_offset <= 0))
        return false;
    layout->cfa = realigned ? 0 : rule.cfa_offset + (rebased ? 0 : layout->cfa);
    step->offset = realigned ? rule.cfa_offset : layout->cfa - 8;
    step->rebase = rebased ? layout->saved_bp | (realigned ? MW_STEP_REALIGNED : 0) : 0;
    if (rule.bp == MW_BP_NEAR_CFA)
        layout->saved_bp = (layout->cfa + rule.bp_offset) | MW_STEP_REBASE;
    else if (rule.bp == MW_BP_NEAR_BP && rebased)
        layout->saved_bp = rule.bp_offset | MW_STEP_REBASE | MW_STEP_FROM_FRAME;
    else if (rule.bp != MW_BP_UNCHANGED || rebased)
        layout->saved_bp = 0;
    return true;
}

unsigned mw_walk_plan(const uintptr_t *frame, uintptr_t span, unsigned depth, struct mw_step *steps,
                      bool *whole)
{
    struct mw_walk walk = mw_walk_start(frame, span, NULL);
    struct layout layout = { 16, MW_STEP_REBASE };
    steps[0].return_address = frame[1];
    unsigned count = 1;
    for (; count < depth && steps[count - 1].return_address; count++) {
        struct mw_rule rule = mw_rule_for(steps[count - 1].return_address);
        *whole = rule.cfa == MW_CFA_OUTERMOST;
        if (!plan_step(&layout, rule, &steps[count - 1]))
            break;
        steps[count].return_address = mw_walk_step(&walk, &steps[count - 1]);
    }
    return count;
}
