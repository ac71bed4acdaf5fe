/* Works out the policy line of a plan that would put an object's pages with their users. */
#ifndef MW_PLAN_LAYOUT_H
#define MW_PLAN_LAYOUT_H

#include "advice/advice.h"

/*
 * `homes` gives each worker's node, as the kernel numbers it. Returns a new string, or nullptr and in
 * *why_not a constant.
 */
char *mw_layout_policy(const struct mw_profile *profile, const struct mw_advice *advice,
                       const unsigned *homes, const char **why_not);

#endif
