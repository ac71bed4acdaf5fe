/* Finds the length after which a cyclic partition repeats. Private to advice/ownership.c. */
#ifndef MW_PERIOD_H
#define MW_PERIOD_H

#include "advice/usage.h"

/*
 * Both give the best candidate in bytes, or 0. The caller must test it: even random data has a best one.
 * The first looks at offsets in a block, for turns of a page or more. The second looks at addresses, for
 * turns of at most `turn_bytes`.
 */
double mw_period_of_pages(const struct mw_usage *usage);
double mw_period_of_items(const struct mw_usage *usage, unsigned turn_bytes);

#endif
