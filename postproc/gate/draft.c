/* The starting budget that `memwatch budget` writes. */
#include "gate/budget.h"

#include <math.h>

/* Objects get their own section from this part of the run on. */
#define MAJOR_PART 0.02
#define SHARE_ROOM 0.1
#define GROWTH_ROOM 1.5
#define OTHERS_LIMIT 0.05

/* Leaves out a share that cannot be exceeded. */
static void put_share(FILE *out, enum mw_limit_id id, double limit)
{
    if (limit < 1)
        fprintf(out, "%s = %.0f%%\n", mw_limit_kinds[id].key, ceil(100 * limit));
}

static void put_count(FILE *out, enum mw_limit_id id, double limit)
{
    if (!isnan(limit))
        fprintf(out, "%s = %.0f\n", mw_limit_kinds[id].key, ceil(limit));
}

static void put_object(FILE *out, const struct mw_side *side, const struct mw_usage *object)
{
    struct mw_interval share = mw_usage_remote_share(object);
    bool is_cached = mw_usage_is_cached(object);
    double of_run = mw_interval_share(is_cached ? object->samples : object->remote, side->total.samples).high;
    fprintf(out, "\n# %s: %.0f%% of the run, %.0f%% remote\n[object %s]\n", object->name,
            100 * object->samples / side->total.samples, 100 * share.value, object->id);
    if (!is_cached)
        put_share(out, MW_LIMIT_REMOTE_SHARE, share.high + SHARE_ROOM);
    /* The part that it would be if it alone grew. */
    put_share(out, MW_LIMIT_REMOTE_OF_RUN,
              fmax(OTHERS_LIMIT,
                   GROWTH_ROOM * of_run / (1 + (GROWTH_ROOM - 1) * object->samples / side->total.samples)));
    if (!is_cached && !mw_usage_is_local(object))
        put_share(out, MW_LIMIT_BUSIEST_NODE, mw_usage_busiest_node(object, side->nodes).high + SHARE_ROOM);
    if (mw_side_counts_events(side)) {
        double remote = mw_interval_count(object->remote).high / side->runs;
        put_count(out, MW_LIMIT_REMOTE_SAMPLES, GROWTH_ROOM * remote);
        put_count(out, MW_LIMIT_LATENCY, GROWTH_ROOM * mw_usage_latency(object).high);
    }
}

void mw_budget_draft(const struct mw_side *side, FILE *out)
{
    fputs("# Limits for 'memwatch check'. A section is [run], [object PATTERN] or [other objects].\n"
          "# PATTERN is an id, name, function, file or variable, with * and ? as wildcards.\n\n[run]\n",
          out);
    if (g_str_equal(side->placement, "predicted"))
        fprintf(out, "nodes = %u\n", side->nodes);
    put_share(out, MW_LIMIT_REMOTE_SHARE, mw_usage_remote_share(&side->total).high + 2 * SHARE_ROOM);
    put_share(out, MW_LIMIT_FALSE_SHARING, 2 * side->total.falsely_shared / side->total.samples + SHARE_ROOM);
    for (guint i = 0; i < side->objects->len; i++) {
        const struct mw_usage *object = side->objects->pdata[i];
        if (mw_usage_placed(object) >= MAJOR_PART * side->total.samples)
            put_object(out, side, object);
    }
    fputs("\n[other objects]\n", out);
    put_share(out, MW_LIMIT_REMOTE_OF_RUN, OTHERS_LIMIT);
}
