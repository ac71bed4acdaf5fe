/* One side of a comparison: the figures of one or more reports of the same build, pooled. */
#ifndef MW_SIDE_H
#define MW_SIDE_H

#include "gate/interval.h"
#include "report/document.h"

/* The samples of an object or of the whole run, summed over the pooled runs. */
struct mw_usage {
    const json_t *json; /* its entry in the report where it had most samples */
    const char *id, *name;
    double samples, local, remote;
    double falsely_shared; /* samples that padding is advised for */
    double *node_load;     /* samples by the node of their page; nullptr where no report says */
    double latency_samples, latency_cycles;
    double counted_samples;
    double log_pace_sum; /* over the counted samples, of the accesses that each stands for */
    double scatter;      /* the variance of the remote share between runs, as each report suggests; summed */
    /* Between reports. */
    struct mw_spread share, log_remote, log_counted, log_latency;
};

struct mw_side {
    char *name;
    const char *source, *placement;
    unsigned nodes, runs;
    double period; /* the nanoseconds or events that a sample stands for; 0 if the report does not say */
    double seconds, lost, unresolved;
    bool complete;
    struct mw_usage total;
    GPtrArray *objects; /* struct mw_usage, most sampled first */
    GHashTable *by_id;
    json_t *reports;
};

/* Each path is a recording or a saved report. */
struct mw_side *mw_side_load(char **paths, const struct mw_profile_options *options, GError **error);
void mw_side_free(struct mw_side *side);

typedef struct mw_side mw_side;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mw_side, mw_side_free)

/* Fails, with the reason, unless their figures mean the same. */
bool mw_side_check_comparable(const struct mw_side *a, const struct mw_side *b, GError **error);

bool mw_side_is_placed(const struct mw_side *side);

/* Whether samples count accesses, as opposed to the time spent on them. */
bool mw_side_counts_events(const struct mw_side *side);

/* How often a program goes to its stack is the compiler's choice, so such counts say little. */
static inline bool mw_usage_is_stack(const struct mw_usage *usage)
{
    return g_str_equal(mw_json_text(usage->json, "kind"), "stack");
}

static inline bool mw_usage_has_pattern(const struct mw_usage *usage, const char *pattern)
{
    return g_str_equal(mw_json_text(json_object_get(usage->json, "advice"), "pattern"), pattern);
}

static inline double mw_usage_placed(const struct mw_usage *usage)
{
    return usage->local + usage->remote;
}

/* Remote samples as a share of those on known nodes. */
struct mw_interval mw_usage_remote_share(const struct mw_usage *usage);

/* Whether so little of it is remote that neither its traffic nor its node's load is a NUMA cost. */
bool mw_usage_is_local(const struct mw_usage *usage);

/* Whether it stays in the cores' own caches, so that where its few pages lie costs nothing. */
bool mw_usage_is_cached(const struct mw_usage *usage);

/* The share that the busiest node serves. */
struct mw_interval mw_usage_busiest_node(const struct mw_usage *usage, unsigned nodes);

/* The mean, in cycles. */
struct mw_interval mw_usage_latency(const struct mw_usage *usage);

/* The frame that the object is named for, if it has one. */
const json_t *mw_usage_site(const struct mw_usage *usage);

/* Where the object is allocated, first touched and most used, as a new JSON object. */
json_t *mw_usage_lines(const struct mw_usage *usage);

#endif
