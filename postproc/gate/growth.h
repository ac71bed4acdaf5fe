/* How much an object's remote accesses have grown, apart from what the machine or the compiler did. */
#ifndef MW_GROWTH_H
#define MW_GROWTH_H

#include "gate/match.h"

struct mw_comparison {
    const struct mw_side *base, *new;
    GArray *pairs; /* struct mw_pair */
};

enum mw_basis {
    MW_BASIS_EVENTS,
    MW_BASIS_COUNTERS,
    MW_BASIS_TIME,
};

struct mw_growth {
    enum mw_basis basis;
    struct mw_interval ratio; /* of remote accesses a run */
    double pace;              /* the part of the raw ratio that is put down to the machine */
    double excess;            /* the new side's remote samples beyond what the base leads one to expect */
    bool shifted;             /* the samples came from next to it, and are no new work */
    bool is_compilers;        /* a change of compiler or options could explain it */
};

/* What turns a count of the base into what the new side would have counted of the same work. */
double mw_comparison_scale(const struct mw_comparison *comparison);

/* All the samples of a run, new over base, at one rate. */
double mw_comparison_ratio(const struct mw_comparison *comparison);

/* The pair must have both sides. Unless its remote share has moved, growth has to show in all its samples. */
struct mw_growth mw_growth_of(const struct mw_comparison *comparison, const struct mw_pair *pair,
                              bool share_moved);

#endif
