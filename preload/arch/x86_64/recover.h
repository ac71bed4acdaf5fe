/* Accesses whose address the sampled registers do not hold. A sample that gets none is marked unresolved. */
#ifndef MW_ARCH_RECOVER_H
#define MW_ARCH_RECOVER_H

#include "search.h"

/* For a load that has just overwritten its own address register. */
void mw_recover_overwritten(struct mw_search *search, struct mw_instruction load);
/* For a gather or scatter, with the search's machine as it was just before. */
void mw_recover_gather(struct mw_search *search, struct mw_instruction gather);

#endif
