/* The run's figures, apart from changes in how much of it each object is. */
#ifndef MW_MIX_H
#define MW_MIX_H

#include "gate/growth.h"

/* The rise of the run's remote share, had each object kept its part of the run. */
double mw_rise_at_same_mix(const struct mw_comparison *comparison);

/* The busiest node's share of the base, had each object had the part of the run that it has now. */
double mw_busiest_at_new_mix(const struct mw_comparison *comparison);

#endif
