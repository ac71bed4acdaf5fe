/* Tells whether the parts of an object each have one user. */
#ifndef MW_OWNERSHIP_H
#define MW_OWNERSHIP_H

#include "advice/usage.h"

enum mw_layout {
    MW_LAYOUT_SHARED,     /* its pages are used by several workers */
    MW_LAYOUT_ONE_USER,   /* one worker, or those of one node */
    MW_LAYOUT_OWN_BLOCKS, /* each allocation has one user */
    MW_LAYOUT_STRETCHES,  /* each worker has its own stretches of an allocation */
    MW_LAYOUT_CYCLIC,     /* the same, in turns of equal length */
    MW_LAYOUT_UNCLEAR,
};

struct mw_ownership {
    enum mw_layout layout;
    double affinity;     /* 1: neighbouring samples always have the same user; 0: no more than by chance */
    double period_bytes; /* of a cyclic layout */
};

/* Reorders the usage's points. Without `thorough`, cyclic layouts are found only if they are coarse. */
struct mw_ownership mw_ownership_find(const struct mw_usage *usage, bool thorough);

/* Whether addresses that were sampled more than once are common, and keep to one worker each. */
bool mw_ownership_of_bytes(const struct mw_usage *usage);

/* The length of a turn, if workers take turns within cache lines; else 0. */
double mw_ownership_turns_in_lines(const struct mw_usage *usage);

/* A key that orders points by how far into their block their page lies. */
uint64_t mw_point_depth(const struct mw_point *point);
#define MW_FULL_DEPTH (1u << 24)

#endif
