/* Reads a recording's samples, hands each to its object and places it. */
#ifndef MW_INTAKE_H
#define MW_INTAKE_H

#include "analysis/profile.h"

/* Fills in the profile's objects, in no order, and its totals. */
void mw_intake_samples(struct mw_profile *profile);

#endif
