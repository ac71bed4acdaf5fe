#include "runtime/policy.h"

#define MASK_BITS (MW_NODE_MASK_WORDS * 64)

void mw_policy_record_inherited(struct mw_thread *self)
{
    struct mw_policy_record record = { .time_ns = self->identity.time_ns };
    int mode = 0;
    if (mw_syscall(SYS_get_mempolicy, &mode, record.nodes, MASK_BITS + 1, 0, 0) || !mode)
        return;
    record.mode = mode;
    mw_thread_add(self, MW_RECORD_POLICY, &record, MW_FIELDS(record));
}

void mw_policy_record(struct mw_thread *self, struct mw_policy_record *record, uintptr_t mask,
                      uint64_t max_node)
{
    /* The kernel reads one bit fewer than it is told. */
    uint64_t bits = !mask || !max_node ? 0 : max_node - 1 < MASK_BITS ? max_node - 1 : MASK_BITS;
    mw_sys_peek(record->nodes, mask, (bits + 63) / 64 * 8);
    if (bits % 64)
        record->nodes[bits / 64] &= ((uint64_t)1 << bits % 64) - 1;
    mw_thread_add(self, MW_RECORD_POLICY, record, MW_FIELDS(*record));
}
