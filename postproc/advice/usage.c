#include "advice/usage.h"

#include <math.h>

/* More would sharpen no answer. */
#define MAX_POINTS 8192
/* Where there are many objects they share this many points, though each may have MAX_POINTS / 8. */
#define RUN_POINTS 131072
/* Unless the others have this share of the samples, the first user's work is all there is to judge. */
#define LEAST_OTHERS 0.05
/* Writes in this first part of the shared use may still be a set-up that several threads do. */
#define EARLY_SHARE 0.25
/* The hot part is what draws this share of the samples. */
#define HOT_SHARE 0.7
/* Upcoming stores are worked out, not seen. It takes so many, standing for this share of the samples. */
#define LEAST_UPCOMING 3
#define LEAST_UPCOMING_SHARE 0.02
#define LEAST_NODE_SHARE 0.01
/* The preload settles a thread's samples at least this often. */
#define ECHO_NS 100000000
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

void mw_workers_init(struct mw_workers *workers, const struct mw_trace *trace)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    *workers = (struct mw_workers){ g_new(uint32_t, trace->threads->len), 0 };
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct mw_thread *thread = trace->threads->pdata[i];
        void *key = GSIZE_TO_POINTER((uint64_t)thread->image->index << 32 ^ thread->record.slot);
        if (!g_hash_table_contains(numbers, key))
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(workers->count++));
        workers->of_thread[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    }
}

static uint64_t shuffled(const struct mw_point *point)
{
    uint64_t bits = (point->access->time_ns + point->access->thread) * GOLDEN_RATIO;
    return (bits ^ bits >> 32) * GOLDEN_RATIO;
}

static int by_key(const void *a, const void *b)
{
    const struct mw_point *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return (shuffled(x) > shuffled(y)) - (shuffled(x) < shuffled(y));
}

void mw_points_sort(GArray *points)
{
    g_array_sort(points, by_key);
}

static bool ended_before(const struct mw_thread *earlier, const struct mw_thread *later)
{
    return earlier->end_ns && earlier->end_ns < later->record.time_ns;
}

bool mw_points_coexist(const struct mw_point *a, const struct mw_point *b)
{
    return !ended_before(a->thread, b->thread) && !ended_before(b->thread, a->thread);
}

bool mw_access_writes(const struct mw_access *access)
{
    return (access->flags & (MW_SAMPLE_STORE | MW_SAMPLE_THEN_STORED)) ||
           access->level == MW_LEVEL_HITM_LOCAL || access->level == MW_LEVEL_HITM_REMOTE;
}

/* In order of time. */
static GArray *draw_points(const struct mw_profile *profile, const struct mw_workers *workers,
                           const struct mw_object *object)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct mw_point));
    bool is_shared = g_str_equal(object->kind, "shared");
    size_t fair_share = object->count * RUN_POINTS / profile->samples;
    size_t count = MIN(object->count, CLAMP(fair_share, MAX_POINTS / 8, MAX_POINTS));
    for (size_t i = 0; i < count; i++) {
        const struct mw_access *access = &object->accesses[i * object->count / count];
        const struct mw_thread *thread = profile->trace->threads->pdata[access->thread];
        uint64_t space = is_shared ? thread->image->host->index : thread->image->index;
        /* A lone segment may lie at another address in each process. Of several, only the address tells. */
        bool by_offset = is_shared && object->allocations <= profile->trace->hosts->len;
        uint64_t block =
            by_offset ? (uint64_t)g_str_hash(object->id) << 16 : access->address - access->offset;
        struct mw_point point = { access->time_ns, (space << 48) + block + access->offset, access, thread,
                                  workers->of_thread[access->thread] };
        g_array_append_val(points, point);
    }
    mw_points_sort(points);
    return points;
}

static bool may_be_set_up(const struct mw_point *point, uint32_t lead, const struct mw_workers *workers)
{
    uint32_t toucher = point->access->toucher;
    return point->worker == lead && (toucher == MW_NO_INDEX || workers->of_thread[toucher] == lead);
}

static void *line_of(const struct mw_profile *profile, const struct mw_point *point)
{
    return GUINT_TO_POINTER(mw_symbols_frame(profile->symbols, point->access->frame)->same_line);
}

/* Filling, shuffling or checking an array can take as long as the work on it, and would blur who owns what.
 */
static void leave_out_serial_work(struct mw_usage *usage, const struct mw_profile *profile,
                                  const struct mw_workers *workers)
{
    GArray *all = usage->concurrent;
    uint32_t lead = mw_point_at(all, 0)->worker;
    g_autoptr(GHashTable) common_lines = g_hash_table_new(nullptr, nullptr);
    guint first = all->len, last = 0, others = 0;
    for (guint i = 0; i < all->len; i++) {
        if (may_be_set_up(mw_point_at(all, i), lead, workers))
            continue;
        first = MIN(first, i);
        last = i;
        others++;
        g_hash_table_add(common_lines, line_of(profile, mw_point_at(all, i)));
    }
    bool is_alone = others < LEAST_OTHERS * all->len;
    if (!is_alone) {
        g_array_set_size(all, last + 1);
        g_array_remove_range(all, 0, first);
    }
    for (guint i = 0; i < all->len; i++) {
        const struct mw_point *point = mw_point_at(all, i);
        if (is_alone || g_hash_table_contains(common_lines, line_of(profile, point)))
            g_array_append_vals(usage->points, point, 1);
    }
}

/*
 * An address that was replayed from a stopped thread's frame is the same for all the samples that were
 * settled together. They are one observation, and would pass for reuse and for ownership.
 */
static void leave_out_echoes(GArray *points)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(nullptr, nullptr);
    guint kept = 0;
    for (guint i = 0; i < points->len; i++) {
        struct mw_point point = *mw_point_at(points, i);
        if (point.access->flags & MW_SAMPLE_REPLAYED) {
            void *key = GSIZE_TO_POINTER(point.place + point.access->thread * GOLDEN_RATIO);
            const struct mw_access *earlier = g_hash_table_lookup(latest, key);
            if (earlier && point.access->time_ns - earlier->time_ns < ECHO_NS)
                continue;
            g_hash_table_insert(latest, key, (void *)point.access);
        }
        *mw_point_at(points, kept++) = point;
    }
    g_array_set_size(points, kept);
}

static void measure_writes(struct mw_usage *usage)
{
    guint first = (guint)(EARLY_SHARE * usage->concurrent->len), writes = 0;
    for (guint i = first; i < usage->concurrent->len; i++) {
        const struct mw_access *access = mw_point_at(usage->concurrent, i)->access;
        writes += mw_access_writes(access) || (access->flags & MW_SAMPLE_LINE_STORED);
    }
    usage->written = (double)writes / (usage->concurrent->len - first);
}

static void find_upcoming_store(struct mw_usage *usage, const GArray *stores)
{
    const GArray *points = usage->concurrent;
    uint64_t from_ns = mw_point_at(points, (guint)(EARLY_SHARE * points->len))->access->time_ns,
             to_ns = mw_point_at(points, points->len - 1)->access->time_ns;
    double wanted =
        MAX(LEAST_UPCOMING, LEAST_UPCOMING_SHARE * points->len * usage->weight / MW_SAMPLES_A_STORE);
    for (guint i = 0, count = 0; stores && i < stores->len && !usage->store; i++) {
        const struct mw_upcoming_store *store = &g_array_index(stores, struct mw_upcoming_store, i);
        count += store->time_ns >= from_ns && store->time_ns <= to_ns;
        usage->store = count >= wanted ? store : nullptr;
    }
}

guint mw_points_run(const GArray *points, guint first, unsigned shift)
{
    guint end = first + 1;
    while (end < points->len &&
           mw_point_at(points, end)->key >> shift == mw_point_at(points, first)->key >> shift)
        end++;
    return end - first;
}

static void measure_workers(struct mw_usage *usage)
{
    GArray *points = usage->points;
    for (guint i = 0; i < points->len; i++) {
        struct mw_point *point = mw_point_at(points, i);
        point->key = (uint64_t)point->worker << 8 | point->access->cpu_node;
    }
    mw_points_sort(points);
    for (guint first = 0, count; first < points->len; first += count) {
        guint at_home = 0;
        count = mw_points_run(points, first, 8);
        for (guint i = first; i < first + count; i += mw_points_run(points, i, 0))
            at_home = MAX(at_home, mw_points_run(points, i, 0));
        usage->workers++;
        usage->top_worker = MAX(usage->top_worker, (double)count / points->len);
        usage->strayed += (double)(count - at_home) / points->len;
    }
}

static void measure_nodes(struct mw_usage *usage)
{
    double asked[MW_MAX_NODES + 1] = { 0 }, served[MW_MAX_NODES + 1] = {};
    for (guint i = 0; i < usage->points->len; i++) {
        const struct mw_access *access = mw_point_at(usage->points, i)->access;
        asked[access->cpu_node] += 1.0 / usage->points->len;
        if (access->locality == MW_UNPLACED)
            continue;
        served[access->page_node]++;
        usage->placed++;
        usage->remote += access->locality == MW_REMOTE;
    }
    for (unsigned node = 0; node < MW_MAX_NODES; node++) {
        usage->user_nodes += asked[node] >= LEAST_NODE_SHARE;
        usage->top_user_node = MAX(usage->top_user_node, asked[node]);
        usage->same_node += asked[node] * asked[node];
        if (served[node] > served[usage->busiest_node])
            usage->busiest_node = node;
    }
    usage->remote /= (double)MAX(usage->placed, 1);
    usage->busiest = served[usage->busiest_node] / (double)MAX(usage->placed, 1);
}

static void measure_touches(struct mw_usage *usage, const struct mw_workers *workers)
{
    g_autoptr(GArray) remote = g_array_new(FALSE, FALSE, sizeof(struct mw_point));
    for (guint i = 0; i < usage->points->len; i++) {
        struct mw_point point = *mw_point_at(usage->points, i);
        if (point.access->locality != MW_REMOTE || point.access->toucher == MW_NO_INDEX)
            continue;
        point.key = (uint64_t)point.access->touch_frame << 8 | point.access->cause;
        g_array_append_val(remote, point);
        usage->self_touched += workers->of_thread[point.access->toucher] == point.worker &&
                               point.access->cause != MW_CAUSE_POLICY;
    }
    usage->self_touched /= MAX(remote->len, 1);
    mw_points_sort(remote);
    for (guint first = 0, count, most = 0; first < remote->len; first += count) {
        count = mw_points_run(remote, first, 0);
        usage->touch = count > most ? mw_point_at(remote, first)->access : usage->touch;
        most = MAX(most, count);
    }
}

static void measure_misses(struct mw_usage *usage)
{
    unsigned known = 0, hits = 0;
    for (guint i = 0; i < usage->points->len; i++) {
        enum mw_level level = mw_point_at(usage->points, i)->access->level;
        known += level != MW_LEVEL_UNKNOWN && level != MW_LEVEL_LFB;
        hits += level == MW_LEVEL_L1 || level == MW_LEVEL_L2 || level == MW_LEVEL_L3;
    }
    usage->missed = known > usage->points->len / 2 ? 1 - (double)hits / known : -1;
}

static int by_value(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/*
 * Where samples are dense, the busiest pages can be counted. Where they are sparse, the gaps between them
 * tell: n samples spread over S bytes leave gaps that are exponential with mean S / n. Each way falls short
 * where the other holds.
 */
static void measure_hot_part(struct mw_usage *usage, const struct mw_object *object)
{
    GArray *points = usage->points;
    uint64_t *gaps = g_new0(uint64_t, points->len + 1), *counts = g_new0(uint64_t, points->len + 1);
    for (guint i = 0; i < points->len; i++)
        mw_point_at(points, i)->key = mw_point_at(points, i)->place / MW_PAGE_BYTES;
    mw_points_sort(points);
    for (guint i = 0; i < points->len; i += counts[i]) {
        counts[i] = mw_points_run(points, i, 0);
        gaps[i] = i ? mw_point_at(points, i)->key - mw_point_at(points, i - 1)->key : 0;
    }
    qsort(gaps, points->len, sizeof(*gaps), by_value);
    qsort(counts, points->len, sizeof(*counts), by_value);
    guint pages = 0;
    for (uint64_t covered = 0; (double)covered < HOT_SHARE * points->len; pages++)
        covered += counts[points->len - 1 - pages];
    double sparse = (double)gaps[(size_t)(HOT_SHARE * points->len)] * points->len / -log(1 - HOT_SHARE);
    usage->hot_bytes = MAX(pages / HOT_SHARE, sparse) * MW_PAGE_BYTES;
    if (object->counted)
        usage->hot_bytes = MIN(usage->hot_bytes, (double)object->bytes);
    g_free(gaps);
    g_free(counts);
}

void mw_usage_init(struct mw_usage *usage, const struct mw_profile *profile, const struct mw_workers *workers,
                   const struct mw_object *object)
{
    *usage = (struct mw_usage){ .points = g_array_new(FALSE, FALSE, sizeof(struct mw_point)),
                                .concurrent = draw_points(profile, workers, object) };
    usage->allocations = object->allocations;
    usage->weight = (double)object->count / usage->concurrent->len;
    leave_out_serial_work(usage, profile, workers);
    usage->samples = usage->points->len * usage->weight;
    leave_out_echoes(usage->points);
    measure_writes(usage);
    find_upcoming_store(usage, object->upcoming_stores);
    measure_workers(usage);
    measure_nodes(usage);
    measure_touches(usage, workers);
    measure_misses(usage);
    measure_hot_part(usage, object);
}

void mw_usage_clear(struct mw_usage *usage)
{
    g_array_unref(usage->points);
    g_array_unref(usage->concurrent);
}
