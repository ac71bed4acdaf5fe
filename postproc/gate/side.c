#include "gate/side.h"

#include "cli/message.h"
#include "gate/scatter.h"
#include "trace/folder.h"

#include <math.h>

/* Latencies have a long tail: their standard deviation is taken to be this many times their mean. */
#define LATENCY_SCATTER 1.5
#define MOSTLY_LOCAL 0.2
#define CORE_CACHE_BYTES (256 << 10)
#define TOLERATED_PERIOD_CHANGE 1e-6

static void add_node_load(struct mw_usage *usage, const json_t *row, unsigned nodes)
{
    if (json_is_array(row) && !usage->node_load)
        usage->node_load = g_new0(double, nodes);
    for (unsigned node = 0; node < MIN(nodes, json_array_size(row)); node++)
        usage->node_load[node] += json_number_value(json_array_get(row, node));
}

static void add_latency(struct mw_usage *usage, const json_t *latency)
{
    double samples = mw_json_number(latency, "samples"), cycles = mw_json_number(latency, "total");
    if (samples <= 0 || cycles <= 0)
        return;
    usage->latency_samples += samples;
    usage->latency_cycles += cycles;
    mw_spread_add(&usage->log_latency, log(cycles / samples));
}

static void add_counted(struct mw_usage *usage, const json_t *object, unsigned runs)
{
    const json_t *counted = json_object_get(object, "counted");
    double samples = mw_json_number(counted, "samples"), pace = mw_json_number(counted, "per_sample");
    if (samples <= 0 || pace <= 0)
        return;
    usage->counted_samples += samples;
    usage->log_pace_sum += samples * log(pace);
    mw_spread_add(&usage->log_counted, log(pace * mw_json_number(object, "samples") / runs));
}

static void add_counts(struct mw_usage *usage, double samples, double local, double remote, unsigned runs)
{
    usage->samples += samples;
    usage->local += local;
    usage->remote += remote;
    if (local + remote > 0)
        mw_spread_add(&usage->share, remote / (local + remote));
    mw_spread_add(&usage->log_remote, log1p(remote / runs));
}

static double falsely_shared(const json_t *object, const json_t *run)
{
    const json_t *advice = json_object_get(object, "advice");
    if (!g_str_equal(mw_json_text(advice, "action"), "pad"))
        return 0;
    return mw_json_has(advice, "share_of_run")
               ? mw_json_number(advice, "share_of_run") * mw_json_number(run, "samples")
               : mw_json_number(object, "samples");
}

/* Returns the variance of its remote samples that comes of its scatter. */
static double add_object(struct mw_side *side, const json_t *json, const json_t *run, unsigned runs)
{
    const char *id = mw_json_text(json, "id");
    double samples = mw_json_number(json, "samples");
    struct mw_usage *object = g_hash_table_lookup(side->by_id, id);
    if (!object) {
        object = g_new(struct mw_usage, 1);
        *object = (struct mw_usage){ .json = json, .id = id, .name = mw_json_text(json, "name") };
        g_hash_table_insert(side->by_id, (char *)id, object);
        g_ptr_array_add(side->objects, object);
    }
    if (samples > mw_json_number(object->json, "samples"))
        object->json = json;
    add_counts(object, samples, mw_json_number(json, "local"), mw_json_number(json, "remote"), runs);
    add_latency(object, json_object_get(json, "latency"));
    add_counted(object, json, runs);
    object->falsely_shared += falsely_shared(json, run);
    const json_t *matrix = json_object_get(json, "matrix");
    for (size_t row = 0; row < json_array_size(matrix); row++)
        add_node_load(object, json_array_get(matrix, row), side->nodes);
    double scatter = mw_share_scatter(json, !mw_side_counts_events(side));
    object->scatter += scatter * runs;
    return scatter * samples * samples;
}

static void add_report(struct mw_side *side, const json_t *report)
{
    const json_t *run = json_object_get(report, "run"), *objects = json_object_get(report, "objects");
    unsigned runs = MAX(1, json_array_size(json_object_get(run, "runs")));
    double local = 0, remote = 0, variance = 0, latency_samples = 0, latency_cycles = 0;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i), *latency = json_object_get(object, "latency");
        variance += add_object(side, object, run, runs);
        side->total.falsely_shared += falsely_shared(object, run);
        local += mw_json_number(object, "local");
        remote += mw_json_number(object, "remote");
        latency_samples += mw_json_number(latency, "samples");
        latency_cycles += mw_json_number(latency, "total");
    }
    json_auto_t *latency = json_pack("{sf sf}", "samples", latency_samples, "total", latency_cycles);
    add_counts(&side->total, mw_json_number(run, "samples"), local, remote, runs);
    side->total.scatter += variance / pow(fmax(1, local + remote), 2) * runs;
    add_latency(&side->total, latency);
    add_node_load(&side->total, json_object_get(run, "node_load"), side->nodes);
    side->runs += runs;
    side->seconds += mw_json_number(run, "duration_s");
    side->lost += mw_json_number(run, "lost");
    side->unresolved += mw_json_number(json_object_get(run, "unresolved"), "samples");
    side->complete &= !json_is_false(json_object_get(run, "complete"));
}

static const json_t *events_of(const struct mw_side *side)
{
    return json_object_get(side->total.json, "events");
}

/* The fields that say what a report's figures mean. */
static struct mw_side describe(char *name, const json_t *report)
{
    const json_t *run = json_object_get(report, "run");
    struct mw_side side = { .name = name,
                            .source = mw_json_text(run, "source"),
                            .placement = mw_json_text(run, "placement"),
                            .nodes = (unsigned)mw_json_number(run, "nodes"),
                            .period = mw_json_number(run, "period_ns"),
                            .complete = true,
                            .total = { .json = run, .name = "the run" } };
    if (mw_side_counts_events(&side))
        side.period = mw_json_number(json_array_get(events_of(&side), 0), "period");
    return side;
}

static bool check_words(const struct mw_side *side, GError **error)
{
    static const char *const sources[] = { MW_SOURCE_NAMES, nullptr };
    static const char *const placements[] = { "measured", "predicted", "unknown", nullptr };
    if (!g_strv_contains(sources, side->source))
        return mw_fail(error,
                       "%s has the line \"source\": \"%s\", which names no source; write the report again",
                       side->name, side->source);
    return g_strv_contains(placements, side->placement) ||
           mw_fail(error,
                   "%s has the line \"placement\": \"%s\", not measured, predicted or unknown; write the "
                   "report again",
                   side->name, side->placement);
}

static bool pool(struct mw_side *side, const char *path, const struct mw_profile_options *options,
                 GError **error)
{
    json_t *report = mw_document_load(path, options, error);
    if (!report)
        return false;
    json_array_append_new(side->reports, report);
    g_autofree char *name = mw_printable(path, -1);
    struct mw_side part = describe(name, report);
    if (!check_words(&part, error))
        return false;
    if (!side->runs) {
        part.name = g_steal_pointer(&name);
        part.objects = side->objects;
        part.by_id = side->by_id;
        part.reports = side->reports;
        *side = part;
    } else if (!mw_side_check_comparable(side, &part, error)) {
        return false;
    } else if (!g_str_equal(side->placement, part.placement) || side->period != part.period) {
        return mw_fail(error, "%s and %s differ in sampling rate or placement; pool only runs recorded alike",
                       side->name, name);
    }
    add_report(side, report);
    return true;
}

/* A folder's runs are read one by one, so that their spread is known. */
static bool pool_path(struct mw_side *side, const char *path, const struct mw_profile_options *options,
                      GError **error)
{
    if (!options->run || g_ascii_strcasecmp(options->run, "all") || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return pool(side, path, options, error);
    unsigned available;
    g_autoptr(GPtrArray) runs = mw_folder_runs(path, options->run, &available, error);
    struct mw_profile_options one = *options;
    for (guint i = 0; runs && i < runs->len; i++) {
        one.run = ((const struct mw_run_files *)runs->pdata[i])->name;
        if (!pool(side, path, &one, error))
            return false;
    }
    return runs;
}

static int most_sampled_first(const void *a, const void *b)
{
    double x = (*(struct mw_usage *const *)a)->samples, y = (*(struct mw_usage *const *)b)->samples;
    return (x < y) - (x > y);
}

static void free_usage(void *usage)
{
    g_free(((struct mw_usage *)usage)->node_load);
    g_free(usage);
}

struct mw_side *mw_side_load(char **paths, const struct mw_profile_options *options, GError **error)
{
    struct mw_side *side = g_new0(struct mw_side, 1);
    side->objects = g_ptr_array_new_with_free_func(free_usage);
    side->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    side->reports = json_array();
    for (; *paths; paths++) {
        if (!pool_path(side, *paths, options, error)) {
            mw_side_free(side);
            return nullptr;
        }
    }
    g_ptr_array_sort(side->objects, most_sampled_first);
    return side;
}

void mw_side_free(struct mw_side *side)
{
    g_free(side->name);
    g_free(side->total.node_load);
    g_ptr_array_unref(side->objects);
    g_hash_table_unref(side->by_id);
    json_decref(side->reports);
    g_free(side);
}

/* Periods may differ, as long as all of a side's are in the same proportion to the other's. */
static bool same_events(const struct mw_side *a, const struct mw_side *b)
{
    const json_t *ours = events_of(a), *theirs = events_of(b);
    for (size_t i = 0; ours && theirs && i < MAX(json_array_size(ours), json_array_size(theirs)); i++) {
        const json_t *x = json_array_get(ours, i), *y = json_array_get(theirs, i);
        double drift = mw_json_number(x, "period") / a->period - mw_json_number(y, "period") / b->period;
        if (!g_str_equal(mw_json_text(x, "name"), mw_json_text(y, "name")) ||
            mw_json_number(x, "latency_threshold") != mw_json_number(y, "latency_threshold") ||
            fabs(drift) > TOLERATED_PERIOD_CHANGE)
            return false;
    }
    return true;
}

bool mw_side_check_comparable(const struct mw_side *a, const struct mw_side *b, GError **error)
{
    if (!g_str_equal(a->source, b->source))
        return mw_fail(
            error,
            "%s comes from the source %s and %s from %s, which count different things; record both "
            "with the same --source",
            a->name, a->source, b->name, b->source);
    if (!same_events(a, b))
        return mw_fail(error,
                       "%s and %s sampled different events; record both with the same --event and --latency",
                       a->name, b->name);
    if (!mw_side_is_placed(a) || !mw_side_is_placed(b))
        return true;
    if (a->nodes != b->nodes)
        return mw_fail(
            error,
            "%s has %u nodes and %s has %u, so their remote shares differ anyway; use the same --nodes "
            "for both",
            a->name, a->nodes, b->name, b->nodes);
    return g_str_equal(a->placement, b->placement) ||
           mw_fail(error, "placement is %s in %s and %s in %s; predict both with --nodes, or measure both",
                   a->placement, a->name, b->placement, b->name);
}

bool mw_side_is_placed(const struct mw_side *side)
{
    return !g_str_equal(side->placement, "unknown");
}

bool mw_side_counts_events(const struct mw_side *side)
{
    return g_str_equal(side->source, "pebs") || g_str_equal(side->source, "ibs");
}

struct mw_interval mw_usage_remote_share(const struct mw_usage *usage)
{
    return mw_interval_share(usage->remote, mw_usage_placed(usage));
}

bool mw_usage_is_local(const struct mw_usage *usage)
{
    return !(mw_usage_remote_share(usage).value >= MOSTLY_LOCAL);
}

bool mw_usage_is_cached(const struct mw_usage *usage)
{
    const json_t *advice = json_object_get(usage->json, "advice");
    return mw_json_has(advice, "hot_bytes") && mw_json_number(advice, "hot_bytes") <= CORE_CACHE_BYTES;
}

struct mw_interval mw_usage_busiest_node(const struct mw_usage *usage, unsigned nodes)
{
    double most = 0, all = 0;
    for (unsigned node = 0; usage->node_load && node < nodes; node++) {
        most = fmax(most, usage->node_load[node]);
        all += usage->node_load[node];
    }
    return mw_interval_share(most, all);
}

struct mw_interval mw_usage_latency(const struct mw_usage *usage)
{
    if (!usage->latency_samples)
        return mw_interval_unknown();
    return mw_interval_ratio(log(usage->latency_cycles / usage->latency_samples),
                             LATENCY_SCATTER * LATENCY_SCATTER / usage->latency_samples);
}

const json_t *mw_usage_site(const struct mw_usage *usage)
{
    const json_t *site = json_object_get(usage->json, "site");
    return site ? site : json_array_get(json_object_get(usage->json, "stack"), 0);
}

static json_t *place_of(const json_t *frame)
{
    g_autofree char *place = mw_json_has(frame, "function") ? mw_json_place(frame) : nullptr;
    return place ? json_string(place) : nullptr;
}

json_t *mw_usage_lines(const struct mw_usage *usage)
{
    json_t *site = place_of(json_object_get(usage->json, "site"));
    return json_pack("{so so? so?}", "allocation", site ? site : json_string(usage->name), "first_touch",
                     place_of(json_array_get(json_object_get(usage->json, "first_touch"), 0)),
                     "hottest_access",
                     place_of(json_array_get(json_object_get(usage->json, "access_lines"), 0)));
}
