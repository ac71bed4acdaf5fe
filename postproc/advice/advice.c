#include "advice/advice.h"

#include "analysis/objects.h"

#include <math.h>

/* An object is examined if it has this many samples and this share of the run's. */
#define LEAST_SAMPLES 12
#define LEAST_SHARE 0.005
/* Telling who owns what takes more. */
#define LEAST_POINTS 24
/* From this share of the run, the slow search for cyclic layouts is worth its time. */
#define THOROUGH_SHARE 0.015
/* All actions together must be aimed at this share of the run's samples. */
#define LEAST_RUN_STAKE 0.05
/* Remote samples in unexamined objects, as a share of the run, that keep it from a clean verdict. */
#define MOST_UNEXAMINED 0.15
/* How far an action must lower an object's remote share. */
#define LEAST_GAIN 0.2
/* From an even spread (0) to everything on one node (1). */
#define LEAST_IMBALANCE 0.3
#define MOST_READ_ONLY_WRITES 0.004
#define MOST_REPLICA_BYTES ((double)(1u << 30))
#define MOST_CACHED_MISSES 0.1
#define LEAST_STRAYED 0.15
#define SOLE_NODE_SHARE 0.9
#define LEAST_FALSE_SHARE 0.1
/* An object cannot count on the whole of a cache that all cores and all other data share. */
#define CACHE_PARTS 4
#define MOST_CACHE_BYTES (6 << 20)
#define USUAL_LAST_CACHE_BYTES (16 << 20)

const char *const mw_pattern_names[MW_PATTERNS] = {
    "too-few-samples", "negligible",  "cache-resident", "private",       "partitioned",
    "shared",          "read-mostly", "true-sharing",   "false-sharing", "wandering",
};

const char *const mw_action_names[MW_ACTIONS] = {
    "none", "parallel-init", "allocate-local", "interleave", "replicate", "pad", "pin",
};

struct judge {
    struct mw_diagnosis *diagnosis;
    double cache_left; /* of the last level, after the hotter objects */
    bool sees_stores;
};

static double last_cache_bytes(const struct mw_trace *trace)
{
    static const char *const paths[] = { "/sys/devices/system/cpu/cpu0/cache/index3/size",
                                         "/sys/devices/system/cpu/cpu0/cache/index2/size" };
    const struct mw_host *host = trace->hosts->pdata[0];
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const char *kibibytes = g_hash_table_lookup(host->facts, paths[i]);
        if (kibibytes && g_ascii_strtoull(kibibytes, nullptr, 10))
            return (double)g_ascii_strtoull(kibibytes, nullptr, 10) * 1024;
    }
    return USUAL_LAST_CACHE_BYTES;
}

static double share_of_run(const struct mw_profile *profile, double samples)
{
    return samples / (double)MAX(profile->samples, 1);
}

static bool is_written(const struct judge *judge, const struct mw_usage *usage)
{
    return usage->written > MOST_READ_ONLY_WRITES || usage->store || !judge->sees_stores;
}

static bool fits_in_cache(struct judge *judge, const struct mw_usage *usage)
{
    if (usage->missed >= 0)
        return usage->missed <= MOST_CACHED_MISSES;
    if (usage->hot_bytes > MIN(judge->diagnosis->cache_bytes, judge->cache_left))
        return false;
    judge->cache_left -= usage->hot_bytes;
    return true;
}

static void advise_padding(const struct mw_profile *profile, struct mw_advice *advice, double samples)
{
    advice->pattern = MW_PATTERN_FALSE_SHARING;
    advice->action = MW_ACTION_PAD;
    advice->change = advice->object->site;
    advice->stake = share_of_run(profile, samples);
}

/* The layout of a runtime's own data is not the user's to change. */
static bool can_be_padded(const struct mw_object *object)
{
    if (object->global)
        return object->global->binary->origin != MW_ORIGIN_RUNTIME;
    const struct mw_site *site = object->sites->pdata[0];
    return site->kind == MW_SITE_STACK ||
           (site->kind != MW_SITE_ALLOCATOR && !mw_path_is_runtimes(object->stack));
}

/* True if contention for cache lines is what the object's samples are about. */
static bool judge_contention(const struct mw_profile *profile, struct mw_advice *advice)
{
    const struct mw_contention *contention = &advice->contention;
    double samples = advice->usage.concurrent->len * advice->usage.weight;
    if (contention->false_samples >= MAX(LEAST_SAMPLES, LEAST_FALSE_SHARE * samples) &&
        contention->false_samples > contention->true_samples && can_be_padded(advice->object))
        advise_padding(profile, advice, contention->false_samples);
    else if (contention->true_samples + contention->false_samples > samples / 2)
        advice->pattern = MW_PATTERN_TRUE_SHARING;
    return advice->pattern != MW_PATTERN_FEW_SAMPLES;
}

static void judge_cached(const struct judge *judge, struct mw_advice *advice)
{
    const struct mw_usage *usage = &advice->usage;
    advice->pattern = MW_PATTERN_CACHE_RESIDENT;
    /* In a few pages, those that workers have in common say nothing: the lines have been looked at. */
    if (advice->ownership.layout != MW_LAYOUT_SHARED || usage->written <= MOST_READ_ONLY_WRITES ||
        usage->hot_bytes * LEAST_SAMPLES < usage->points->len * MW_LINE_BYTES)
        return;
    advice->turn_bytes = can_be_padded(advice->object) ? mw_ownership_turns_in_lines(usage) : 0;
    if (advice->turn_bytes > 0)
        advise_padding(judge->diagnosis->profile, advice, usage->samples);
    else if (advice->contention.true_samples > 0 || usage->hot_bytes > 2 * usage->workers * MW_PAGE_BYTES)
        advice->pattern = MW_PATTERN_TRUE_SHARING;
}

static void advise_placement(struct mw_advice *advice, enum mw_action action, double remote, double busiest)
{
    advice->action = action;
    advice->change = advice->object->site;
    advice->has_forecast = true;
    advice->remote_after = remote;
    advice->busiest_after = busiest;
}

/* Discounts what chance alone would add to the busiest node's share. */
static bool is_lopsided(const struct mw_usage *usage)
{
    double even = 1.0 / MAX(usage->user_nodes, 2);
    double busiest = usage->busiest - 2 * sqrt(usage->busiest * (1 - usage->busiest) / (double)usage->placed);
    return (busiest - even) / (1 - even) >= LEAST_IMBALANCE;
}

static const struct mw_frame *start_routine(const struct mw_profile *profile, const struct mw_access *access)
{
    const struct mw_thread *thread = profile->trace->threads->pdata[access->thread];
    if (!thread->record.start_routine)
        return nullptr;
    return mw_symbols_frame(profile->symbols,
                            mw_symbols_line(profile->symbols, thread->image, thread->record.time_ns,
                                            thread->record.start_routine, 0));
}

/* Without first touches: the pages are spread as if each worker had placed its own, but workers move. */
static bool wanders(const struct mw_usage *usage)
{
    if (usage->touch)
        return usage->self_touched > 0.5;
    return usage->strayed >= LEAST_STRAYED && (usage->workers == 1 || !is_lopsided(usage));
}

static void judge_owned(const struct mw_profile *profile, struct mw_advice *advice)
{
    const struct mw_usage *usage = &advice->usage;
    enum mw_layout layout = advice->ownership.layout;
    bool is_divided = layout == MW_LAYOUT_STRETCHES || layout == MW_LAYOUT_CYCLIC;
    double remote_after = layout == MW_LAYOUT_ONE_USER
                              ? MIN(1 - advice->ownership.affinity, 1 - usage->top_user_node)
                              : (1 - advice->ownership.affinity) * (1 - usage->same_node);
    advice->pattern = is_divided ? MW_PATTERN_PARTITIONED : MW_PATTERN_PRIVATE;
    if (usage->placed < LEAST_POINTS || usage->remote - remote_after < LEAST_GAIN)
        return;
    advise_placement(advice, is_divided ? MW_ACTION_PARALLEL_INIT : MW_ACTION_ALLOCATE_LOCAL, remote_after,
                     usage->top_user_node);
    const struct mw_frame *change = nullptr;
    if (wanders(usage)) {
        advice->pattern = MW_PATTERN_WANDERING;
        advice->action = MW_ACTION_PIN;
        change = start_routine(profile, usage->touch ? usage->touch : mw_point_at(usage->points, 0)->access);
    } else if (is_divided && usage->touch && usage->touch->cause != MW_CAUSE_POLICY &&
               usage->touch->cause != MW_CAUSE_RECYCLED && usage->touch->touch_frame != MW_NO_INDEX) {
        change = mw_symbols_frame(profile->symbols, usage->touch->touch_frame);
    }
    if (change && change->origin != MW_ORIGIN_RUNTIME)
        advice->change = change;
}

static void judge_shared(const struct judge *judge, struct mw_advice *advice)
{
    const struct mw_usage *usage = &advice->usage;
    advice->pattern = is_written(judge, usage) ? MW_PATTERN_SHARED : MW_PATTERN_READ_MOSTLY;
    if (usage->placed < LEAST_POINTS || usage->remote < LEAST_GAIN || !is_lopsided(usage))
        return;
    if (advice->pattern == MW_PATTERN_READ_MOSTLY && usage->hot_bytes <= MOST_REPLICA_BYTES)
        advise_placement(advice, MW_ACTION_REPLICATE, 0, usage->top_user_node);
    else
        advise_placement(advice, MW_ACTION_INTERLEAVE, 1 - 1.0 / usage->user_nodes, 1.0 / usage->user_nodes);
}

static void judge_object(struct judge *judge, struct mw_advice *advice)
{
    const struct mw_profile *profile = judge->diagnosis->profile;
    const struct mw_usage *usage = &advice->usage;
    double share = share_of_run(profile, usage->samples);
    if (judge_contention(profile, advice) || usage->points->len < LEAST_POINTS)
        return;
    advice->ownership = mw_ownership_find(usage, share >= THOROUGH_SHARE);
    if (fits_in_cache(judge, usage)) {
        judge_cached(judge, advice);
        return;
    }
    if (advice->ownership.layout == MW_LAYOUT_SHARED && profile->nodes->count > 1 &&
        usage->top_user_node >= SOLE_NODE_SHARE)
        advice->ownership = (struct mw_ownership){ MW_LAYOUT_ONE_USER, usage->top_user_node, 0 };
    if (advice->ownership.layout == MW_LAYOUT_SHARED)
        judge_shared(judge, advice);
    else if (advice->ownership.layout != MW_LAYOUT_UNCLEAR)
        judge_owned(profile, advice);
    if (advice->action != MW_ACTION_NONE)
        advice->stake = share * usage->remote;
}

static void free_advice(void *data)
{
    struct mw_advice *advice = data;
    mw_usage_clear(&advice->usage);
    g_clear_pointer(&advice->contention.worst_line, g_array_unref);
    g_free(advice);
}

static void examine(struct mw_diagnosis *diagnosis)
{
    const struct mw_profile *profile = diagnosis->profile;
    g_autoptr(GArray) contenders = g_array_new(FALSE, FALSE, sizeof(struct mw_contender));
    for (guint i = 0; i < profile->objects->len; i++) {
        const struct mw_object *object = profile->objects->pdata[i];
        if (object->count < LEAST_SAMPLES || share_of_run(profile, (double)object->count) < LEAST_SHARE)
            continue;
        struct mw_advice *advice = g_new0(struct mw_advice, 1);
        advice->object = object;
        mw_usage_init(&advice->usage, profile, &diagnosis->workers, object);
        g_ptr_array_add(diagnosis->examined, advice);
        g_hash_table_insert(diagnosis->of_object, (void *)object, advice);
        struct mw_contender contender = { object, &advice->usage, &advice->contention,
                                          mw_ownership_of_bytes(&advice->usage) };
        g_array_append_val(contenders, contender);
    }
    mw_contention_find((const struct mw_contender *)contenders->data, contenders->len);
}

/* Some hardware events sample loads only. */
static bool sees_stores(const struct mw_diagnosis *diagnosis)
{
    for (guint i = 0; diagnosis->profile->hardware && i < diagnosis->profile->objects->len; i++) {
        const struct mw_object *object = diagnosis->profile->objects->pdata[i];
        for (size_t j = 0; j < object->count; j++)
            if (object->accesses[j].flags & MW_SAMPLE_STORE)
                return true;
    }
    return !diagnosis->profile->hardware;
}

static int by_heat(const void *a, const void *b)
{
    const struct mw_advice *x = *(void *const *)a, *y = *(void *const *)b;
    double heat_x = (double)x->object->count * y->usage.hot_bytes,
           heat_y = (double)y->object->count * x->usage.hot_bytes;
    return (heat_x < heat_y) - (heat_x > heat_y);
}

/* The cache goes to the objects with most samples for their size. */
static void judge_objects(struct mw_diagnosis *diagnosis)
{
    double cache_bytes = last_cache_bytes(diagnosis->profile->trace);
    struct judge judge = { diagnosis, cache_bytes / 2, sees_stores(diagnosis) };
    diagnosis->cache_bytes = MIN(cache_bytes / CACHE_PARTS, MOST_CACHE_BYTES);
    g_autoptr(GPtrArray) hottest = g_ptr_array_new();
    g_ptr_array_extend(hottest, diagnosis->examined, nullptr, nullptr);
    g_ptr_array_sort(hottest, by_heat);
    for (guint i = 0; i < hottest->len; i++) {
        struct mw_advice *advice = hottest->pdata[i];
        judge_object(&judge, advice);
        diagnosis->stake += advice->stake;
    }
}

static void withdraw_trifles(struct mw_diagnosis *diagnosis)
{
    bool all = diagnosis->stake < LEAST_RUN_STAKE;
    diagnosis->stake = 0;
    for (guint i = 0; i < diagnosis->examined->len; i++) {
        struct mw_advice *advice = diagnosis->examined->pdata[i];
        if (advice->action != MW_ACTION_NONE && (all || advice->stake < LEAST_SHARE)) {
            advice->pattern = MW_PATTERN_NEGLIGIBLE;
            advice->action = MW_ACTION_NONE;
            advice->change = nullptr;
            advice->has_forecast = false;
            advice->stake = 0;
        }
        diagnosis->stake += advice->stake;
    }
}

static enum mw_worth worth_of(struct mw_diagnosis *diagnosis)
{
    const struct mw_profile *profile = diagnosis->profile;
    for (guint i = 0; i < profile->objects->len; i++) {
        const struct mw_object *object = profile->objects->pdata[i];
        const struct mw_advice *advice = g_hash_table_lookup(diagnosis->of_object, object);
        if (!advice || advice->pattern == MW_PATTERN_FEW_SAMPLES)
            diagnosis->unexamined += share_of_run(profile, (double)object->counts[MW_REMOTE]);
    }
    if (diagnosis->stake > 0)
        return MW_WORTH_ACTING;
    diagnosis->unresolved = share_of_run(profile, (double)profile->unresolved);
    bool is_blind = profile->samples < MW_LEAST_RUN_SAMPLES || !profile->attributed ||
                    diagnosis->unresolved > MW_MOST_UNRESOLVED ||
                    profile->counts[MW_UNPLACED] > profile->addressed / 2;
    return is_blind || diagnosis->unexamined > MOST_UNEXAMINED ? MW_WORTH_UNKNOWN : MW_WORTH_NOTHING;
}

struct mw_diagnosis *mw_diagnosis_new(const struct mw_profile *profile)
{
    struct mw_diagnosis *diagnosis = g_new0(struct mw_diagnosis, 1);
    diagnosis->profile = profile;
    diagnosis->examined = g_ptr_array_new_with_free_func(free_advice);
    diagnosis->of_object = g_hash_table_new(nullptr, nullptr);
    mw_workers_init(&diagnosis->workers, profile->trace);
    examine(diagnosis);
    judge_objects(diagnosis);
    withdraw_trifles(diagnosis);
    diagnosis->worth = worth_of(diagnosis);
    return diagnosis;
}

void mw_diagnosis_free(struct mw_diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    g_hash_table_unref(diagnosis->of_object);
    g_ptr_array_unref(diagnosis->examined);
    g_free(diagnosis->workers.of_thread);
    g_free(diagnosis);
}

struct mw_advice mw_diagnosis_of(const struct mw_diagnosis *diagnosis, const struct mw_object *object)
{
    const struct mw_advice *found = g_hash_table_lookup(diagnosis->of_object, object);
    struct mw_advice advice = found ? *found : (struct mw_advice){ .object = object };
    /* Few samples out of many are an answer. */
    if (advice.pattern == MW_PATTERN_FEW_SAMPLES && diagnosis->profile->attributed &&
        share_of_run(diagnosis->profile, (double)object->count + 2 * sqrt((double)object->count + 1)) <
            LEAST_RUN_STAKE)
        advice.pattern = MW_PATTERN_NEGLIGIBLE;
    return advice;
}
