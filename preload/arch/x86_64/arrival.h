/* Which way control came to a sampled instruction. Flags and registers rule out branches that were not taken.
 */
#ifndef MW_ARCH_ARRIVAL_H
#define MW_ARCH_ARRIVAL_H

#include "code.h"

struct mw_arrival {
    struct mw_instruction last; /* MW_OP_INVALID if nothing can be said */
    bool is_sure; /* else `last` is, of those that may have run, the only one to use memory outside the frame
                   */
};

struct mw_arrival mw_arrival_at(struct mw_code *code, const uint64_t *registers);

#endif
