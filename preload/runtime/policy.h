/* Memory policies, which prediction must honour. Inside mw_aside. */
#ifndef MW_RUNTIME_POLICY_H
#define MW_RUNTIME_POLICY_H

#include "runtime/thread.h"

/* Records the policy that the thread starts with, unless it is the default. */
void mw_policy_record_inherited(struct mw_thread *self);
/* Records one that the kernel has just accepted. `mask` and `max_node` are as the program passed them. */
void mw_policy_record(struct mw_thread *self, struct mw_policy_record *record, uintptr_t mask,
                      uint64_t max_node);

#endif
