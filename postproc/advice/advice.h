/* Gives each object a pattern and one action, and the run a verdict. docs/advice.md has the rules. */
#ifndef MW_ADVICE_H
#define MW_ADVICE_H

#include "advice/contention.h"
#include "advice/ownership.h"

enum mw_pattern {
    MW_PATTERN_FEW_SAMPLES,
    MW_PATTERN_NEGLIGIBLE,
    MW_PATTERN_CACHE_RESIDENT,
    MW_PATTERN_PRIVATE,
    MW_PATTERN_PARTITIONED,
    MW_PATTERN_SHARED,
    MW_PATTERN_READ_MOSTLY,
    MW_PATTERN_TRUE_SHARING,
    MW_PATTERN_FALSE_SHARING,
    MW_PATTERN_WANDERING,
    MW_PATTERNS
};

enum mw_action {
    MW_ACTION_NONE,
    MW_ACTION_PARALLEL_INIT,
    MW_ACTION_ALLOCATE_LOCAL,
    MW_ACTION_INTERLEAVE,
    MW_ACTION_REPLICATE,
    MW_ACTION_PAD,
    MW_ACTION_PIN,
    MW_ACTIONS
};

extern const char *const mw_pattern_names[MW_PATTERNS];
extern const char *const mw_action_names[MW_ACTIONS];

struct mw_advice {
    const struct mw_object *object;
    enum mw_pattern pattern;
    enum mw_action action;
    const struct mw_frame *change; /* or nullptr */
    double stake;                  /* the share of the run's samples that the action is aimed at */
    bool has_forecast;
    double remote_after, busiest_after;
    /* The findings behind it. `usage.points` is nullptr for an object that had too few samples to look at. */
    struct mw_usage usage;
    struct mw_ownership ownership;
    struct mw_contention contention;
    double turn_bytes; /* if workers take turns within cache lines */
};

enum mw_worth {
    MW_WORTH_UNKNOWN,
    MW_WORTH_NOTHING,
    MW_WORTH_ACTING,
};

struct mw_diagnosis {
    const struct mw_profile *profile;
    struct mw_workers workers;
    GPtrArray *examined;   /* struct mw_advice, in the order of the profile's objects */
    GHashTable *of_object; /* the same, by object */
    double cache_bytes;    /* the largest hot part that counts as cached */
    double stake;          /* the sum over all actions */
    double unexamined;     /* the share of the run's samples that is remote, in objects with too few */
    double unresolved;     /* the share whose accesses have no address */
    enum mw_worth worth;
};

/* This may add frames to the profile's symbols. */
struct mw_diagnosis *mw_diagnosis_new(const struct mw_profile *profile);
void mw_diagnosis_free(struct mw_diagnosis *diagnosis);

/* What it points to lasts as long as the diagnosis. */
struct mw_advice mw_diagnosis_of(const struct mw_diagnosis *diagnosis, const struct mw_object *object);

/* A run with fewer samples gets no verdict. */
#define MW_LEAST_RUN_SAMPLES 100

#endif
