/* Judges a side against a budget. */
#ifndef MW_CHECK_H
#define MW_CHECK_H

#include "gate/budget.h"

/* Returns a concluded verdict. */
json_t *mw_check(const struct mw_side *side, const struct mw_budget *budget);

#endif
