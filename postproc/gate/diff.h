/* Judges one side against another. */
#ifndef MW_DIFF_H
#define MW_DIFF_H

#include "gate/side.h"

/* Changes up to these sizes pass. All are fractions. */
struct mw_tolerances {
    double share;       /* a rise of the remote share, or of the busiest node's */
    double growth;      /* of remote accesses or latency */
    double impact;      /* any change whose samples are at most this part of the run's */
    double sure_impact; /* the same, for a remote share whose whole interval is past its tolerance */
};

/* The sides must be comparable. Returns a concluded verdict. */
json_t *mw_diff(const struct mw_side *base, const struct mw_side *new,
                const struct mw_tolerances *tolerances);

#endif
