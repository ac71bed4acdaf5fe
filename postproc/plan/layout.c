#include "plan/layout.h"

#include "mw_plan.h"

#include <inttypes.h>
#include <math.h>

/* The weights of a `blocks` line add up to this. */
#define WHOLE 10000
/* Shorter runs of one node among the samples are halos and strays. */
#define LEAST_RUN 3
#define LEAST_RUN_SHARE 0.002
/* Below this the samples do not show where the parts end. */
#define LEAST_AFFINITY 0.75
#define MOST_TURNS (MW_PLAN_RANGES / 4)
/* How far from a whole number of pages, over the length of the block, turns are taken to be that. */
#define MOST_DRIFT 0.25

/* Boyer and Moore's vote: `node` ends as the majority, if there is one. */
struct vote {
    unsigned node, lead;
};

static void cast(struct vote *vote, unsigned node)
{
    if (!vote->lead)
        vote->node = node;
    vote->lead += vote->node == node ? 1 : -1;
}

static char *line_of_votes(const char *start, const struct vote *votes, size_t count)
{
    GString *line = g_string_new(start);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(line, " %u", votes[i].node);
    return g_string_free(line, FALSE);
}

struct stretch {
    unsigned node;
    uint64_t first, last; /* depths of its outermost samples */
};

static GArray *find_stretches(GArray *points, const unsigned *homes)
{
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    for (guint i = 0; i < points->len; i++)
        mw_point_at(points, i)->key = mw_point_depth(mw_point_at(points, i));
    mw_points_sort(points);
    for (guint first = 0, end = 0; first < points->len; first = end) {
        unsigned node = homes[mw_point_at(points, first)->worker];
        while (end < points->len && homes[mw_point_at(points, end)->worker] == node)
            end++;
        struct stretch run = { node, mw_point_at(points, first)->key, mw_point_at(points, end - 1)->key };
        struct stretch *latest =
            stretches->len ? &g_array_index(stretches, struct stretch, stretches->len - 1) : nullptr;
        if (latest && latest->node == node && end - first >= LEAST_RUN)
            latest->last = run.last;
        else if (end - first >= MAX(LEAST_RUN, LEAST_RUN_SHARE * points->len))
            g_array_append_val(stretches, run);
    }
    return stretches;
}

/* Whether equal parts would put every boundary between the samples on either side of it, or nearly. */
static bool are_equal(const struct stretch *stretches, guint count)
{
    const uint64_t slack = MW_FULL_DEPTH / 200 / count;
    for (guint i = 1; i < count; i++) {
        uint64_t boundary = (uint64_t)MW_FULL_DEPTH * i / count;
        if (stretches[i - 1].last > boundary + slack || stretches[i].first + slack < boundary)
            return false;
    }
    return true;
}

static char *blocks_line(const struct mw_usage *usage, const unsigned *homes)
{
    g_autoptr(GArray) found = find_stretches(usage->points, homes);
    const struct stretch *stretches = (const struct stretch *)found->data;
    if (!found->len || found->len > MW_PLAN_OBJECT_PARTS)
        return nullptr;
    bool equal = are_equal(stretches, found->len);
    GString *line = g_string_new("blocks");
    for (uint64_t i = 0, from = 0; i < found->len; i++) {
        uint64_t to = i + 1 < found->len
                          ? (stretches[i].last + stretches[i + 1].first) * WHOLE / 2 / MW_FULL_DEPTH
                          : WHOLE;
        if (equal)
            g_string_append_printf(line, " %u", stretches[i].node);
        else if (to > from)
            g_string_append_printf(line, " %u:%" PRIu64, stretches[i].node, to - from);
        from = to;
    }
    return g_string_free(line, FALSE);
}

static char *cyclic_line(const struct mw_advice *advice, const unsigned *homes, uint64_t block_bytes)
{
    const struct mw_usage *usage = &advice->usage;
    double turn = advice->ownership.period_bytes / usage->workers, turns = (double)block_bytes / turn;
    double in_pages = MAX(round(turn / MW_PAGE_BYTES), 1) * MW_PAGE_BYTES;
    uint64_t turn_bytes =
        (uint64_t)(fabs(in_pages - turn) * turns < MOST_DRIFT * turn ? in_pages : round(turn));
    if ((uint64_t)turns > MOST_TURNS || turn_bytes < MW_PAGE_BYTES || usage->workers > MW_PLAN_OBJECT_PARTS)
        return nullptr;
    struct vote votes[MW_PLAN_OBJECT_PARTS] = {};
    for (guint i = 0; i < usage->points->len; i++) {
        const struct mw_point *point = mw_point_at(usage->points, i);
        cast(&votes[point->access->offset / turn_bytes % usage->workers], homes[point->worker]);
    }
    g_autofree char *start = g_strdup_printf("cyclic %" PRIu64, turn_bytes);
    return line_of_votes(start, votes, usage->workers);
}

/* The profile keeps no births, so they are read from the recording again. */
struct births {
    const struct mw_object *object;
    const struct mw_trace *trace;
    GHashTable *of_start; /* a block's address to its birth */
};

static void note_birth(const struct mw_seat *seat, const struct mw_sample_record *sample, void *context)
{
    struct births *births = context;
    int site = sample->born_us ? mw_image_site(seat->thread->image, sample->site) : -1;
    if (site >= 0 && g_ptr_array_find(births->object->sites, births->trace->sites->pdata[site], nullptr))
        g_hash_table_insert(births->of_start, GSIZE_TO_POINTER(sample->address - sample->offset),
                            GSIZE_TO_POINTER(sample->born_us));
}

/* Needs samples in every block, to know their order. */
static char *each_line(const struct mw_profile *profile, const struct mw_advice *advice,
                       const unsigned *homes)
{
    GArray *points = advice->usage.points;
    if (advice->object->allocations > MW_PLAN_OBJECT_PARTS)
        return nullptr;
    g_autoptr(GHashTable) of_start = g_hash_table_new(nullptr, nullptr);
    mw_trace_each_sample(profile->trace, note_birth,
                         &(struct births){ advice->object, profile->trace, of_start });
    for (guint i = 0; i < points->len; i++) {
        const struct mw_access *access = mw_point_at(points, i)->access;
        mw_point_at(points, i)->key = GPOINTER_TO_SIZE(
            g_hash_table_lookup(of_start, GSIZE_TO_POINTER(access->address - access->offset)));
    }
    mw_points_sort(points);
    struct vote votes[MW_PLAN_OBJECT_PARTS] = {};
    size_t blocks = 0;
    for (guint i = 0; i < points->len; i++) {
        blocks += !i || mw_point_at(points, i)->key != mw_point_at(points, i - 1)->key;
        if (blocks > advice->object->allocations)
            return nullptr;
        cast(&votes[blocks - 1], homes[mw_point_at(points, i)->worker]);
    }
    return blocks == advice->object->allocations ? line_of_votes("each", votes, blocks) : nullptr;
}

static char *one_node_line(const struct mw_usage *usage, const unsigned *homes)
{
    struct vote vote = {};
    for (guint i = 0; i < usage->points->len; i++)
        cast(&vote, homes[mw_point_at(usage->points, i)->worker]);
    return line_of_votes("blocks", &vote, 1);
}

char *mw_layout_policy(const struct mw_profile *profile, const struct mw_advice *advice,
                       const unsigned *homes, const char **why_not)
{
    const struct mw_usage *usage = &advice->usage;
    uint64_t block_bytes = mw_point_at(usage->points, 0)->access->block_bytes;
    switch (advice->ownership.layout) {
    case MW_LAYOUT_ONE_USER:
        return one_node_line(usage, homes);
    case MW_LAYOUT_OWN_BLOCKS:
        *why_not = "which block goes to which thread cannot be told from the order of allocation";
        return each_line(profile, advice, homes);
    case MW_LAYOUT_CYCLIC:
        *why_not = "its turns are too short to place one by one";
        return cyclic_line(advice, homes, block_bytes);
    default:
        *why_not = "its parts are too small and irregular to place one by one";
        return advice->ownership.affinity >= LEAST_AFFINITY ? blocks_line(usage, homes) : nullptr;
    }
}
