/* Finds each object of one side on the other. */
#ifndef MW_MATCH_H
#define MW_MATCH_H

#include "gate/side.h"

/* One of the two is nullptr for a new or vanished object. */
struct mw_pair {
    const struct mw_usage *base, *new;
};

/* Every object of either side, once (struct mw_pair): by id, and the rest by similarity. */
GArray *mw_match_objects(const struct mw_side *base, const struct mw_side *new);

#endif
