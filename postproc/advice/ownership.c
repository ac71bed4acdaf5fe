/*
 * Few pages are ever sampled twice, so ownership is read from neighbours: sort the samples, and see how much
 * more often than by chance two in a row have the same user. Each layout is another order to sort them in.
 */
#include "advice/ownership.h"

#include "advice/period.h"

#include <math.h>

#define SOLE_USER_SHARE 0.9
#define OWNED_AFFINITY 0.6
/* Above this no other order could explain the samples much better. */
#define CLEAR_AFFINITY 0.9
/* Pairs of samples with the same key are direct evidence, so a few will do if they nearly all agree. */
#define LEAST_TWINS 5
#define TWINS_BY_CHANCE 1e-5
#define TWIN_AFFINITY 0.8
#define LEAST_NODE_PAIRS 64
/* Shorter turns can be told from chance only with this many samples for each worker. */
#define LEAST_POINTS_TO_FOLD 8

struct affinity {
    double of_neighbours, of_twins;
    double of_coeval_twins; /* those whose threads were alive together */
    unsigned twins;
};

static double chance_of_same_worker(GArray *points)
{
    double chance = 0;
    for (guint i = 0; i < points->len; i++)
        mw_point_at(points, i)->key = mw_point_at(points, i)->worker;
    mw_points_sort(points);
    for (guint first = 0, count; first < points->len; first += count) {
        count = mw_points_run(points, first, 0);
        chance += pow((double)count / points->len, 2);
    }
    return chance;
}

struct pairs {
    unsigned count, same_worker, same_node;
};

struct test {
    const struct mw_usage *usage;
    double same_worker; /* by chance */
};

/* Workers that share a node may as well share pages. */
static double beyond_chance(const struct test *test, struct pairs pairs)
{
    double count = MAX(pairs.count, 1), same_node = test->usage->same_node;
    double by_worker = (pairs.same_worker / count - test->same_worker) / (1 - test->same_worker);
    bool nodes_tell = test->usage->user_nodes > 1 && pairs.count >= LEAST_NODE_PAIRS;
    return MAX(by_worker, nodes_tell ? (pairs.same_node / count - same_node) / (1 - same_node) : 0);
}

static double among_twins(const struct test *test, struct pairs twins)
{
    bool are_enough = twins.count >= LEAST_TWINS && pow(test->same_worker, twins.count) <= TWINS_BY_CHANCE;
    return are_enough ? beyond_chance(test, twins) : 0;
}

static void add_pair(struct pairs *pairs, const struct mw_point *a, const struct mw_point *b)
{
    pairs->count++;
    pairs->same_worker += a->worker == b->worker;
    pairs->same_node += a->access->cpu_node == b->access->cpu_node;
}

typedef uint64_t key_function(const struct mw_point *point, double period);

static struct affinity affinity_by(const struct test *test, key_function *key, double period)
{
    GArray *points = test->usage->points;
    struct pairs neighbours = { 0 }, twins = { 0 }, coeval = {};
    for (guint i = 0; i < points->len; i++)
        mw_point_at(points, i)->key = key(mw_point_at(points, i), period);
    mw_points_sort(points);
    for (guint i = 1; i < points->len; i++) {
        const struct mw_point *point = mw_point_at(points, i);
        add_pair(&neighbours, point - 1, point);
        if (point[-1].key != point->key)
            continue;
        add_pair(&twins, point - 1, point);
        if (mw_points_coexist(point - 1, point))
            add_pair(&coeval, point - 1, point);
    }
    return (struct affinity){ beyond_chance(test, neighbours), among_twins(test, twins),
                              among_twins(test, coeval), twins.count };
}

uint64_t mw_point_depth(const struct mw_point *point)
{
    uint64_t offset = point->access->offset - point->access->offset % MW_PAGE_BYTES;
    return (uint64_t)MIN((double)offset / (double)MAX(point->access->block_bytes, 1) * MW_FULL_DEPTH,
                         MW_FULL_DEPTH);
}

static uint64_t block_key(const struct mw_point *point, double)
{
    return point->place - point->access->offset;
}

static uint64_t page_key(const struct mw_point *point, double)
{
    return point->place / MW_PAGE_BYTES;
}

static uint64_t address_key(const struct mw_point *point, double)
{
    return point->place;
}

static uint64_t depth_key(const struct mw_point *point, double)
{
    return mw_point_depth(point);
}

static uint64_t folded_offset_key(const struct mw_point *point, double period)
{
    return (uint64_t)fmod((double)point->access->offset, period);
}

static uint64_t folded_address_key(const struct mw_point *point, double period)
{
    return point->access->address % (uint64_t)period;
}

static bool can_fold(const struct mw_usage *usage)
{
    return usage->points->len >= LEAST_POINTS_TO_FOLD * usage->workers;
}

static void consider(struct mw_ownership *best, enum mw_layout layout, double affinity, double period)
{
    if (affinity >= OWNED_AFFINITY && affinity > best->affinity && best->affinity < CLEAR_AFFINITY)
        *best = (struct mw_ownership){ layout, affinity, period };
}

static bool has_blocks_under(const struct mw_usage *usage, uint64_t bytes)
{
    guint small = 0;
    for (guint i = 0; i < usage->points->len; i++)
        small += mw_point_at(usage->points, i)->access->block_bytes < bytes;
    return small > usage->points->len / 2;
}

static void consider_turns(struct mw_ownership *best, const struct test *test, bool small_blocks)
{
    const struct mw_usage *usage = test->usage;
    double period = small_blocks ? mw_period_of_items(usage, MW_PAGE_BYTES) : mw_period_of_pages(usage);
    if (period > 0)
        consider(
            best, small_blocks ? MW_LAYOUT_OWN_BLOCKS : MW_LAYOUT_CYCLIC,
            affinity_by(test, small_blocks ? folded_address_key : folded_offset_key, period).of_neighbours,
            period);
}

struct mw_ownership mw_ownership_find(const struct mw_usage *usage, bool thorough)
{
    if (usage->top_worker >= SOLE_USER_SHARE)
        return (struct mw_ownership){ MW_LAYOUT_ONE_USER, usage->top_worker, 0 };
    struct test test = { usage, chance_of_same_worker(usage->points) };
    struct affinity blocks = affinity_by(&test, block_key, 0), pages = affinity_by(&test, page_key, 0);
    if (blocks.of_twins >= TWIN_AFFINITY)
        return (struct mw_ownership){ MW_LAYOUT_OWN_BLOCKS, blocks.of_twins, 0 };
    bool small_blocks = has_blocks_under(usage, (uint64_t)usage->workers * MW_PAGE_BYTES);
    bool blocks_are_divided = !small_blocks && blocks.twins >= usage->points->len / 4;
    enum mw_layout owned = blocks_are_divided ? MW_LAYOUT_STRETCHES : MW_LAYOUT_OWN_BLOCKS;
    struct mw_ownership best = { MW_LAYOUT_SHARED, 0, 0 };
    consider(&best, owned, pages.of_neighbours, 0);
    if (!small_blocks)
        consider(&best, MW_LAYOUT_STRETCHES, affinity_by(&test, depth_key, 0).of_neighbours, 0);
    if (thorough && best.affinity < CLEAR_AFFINITY && can_fold(usage))
        consider_turns(&best, &test, small_blocks);
    /* The allocator may give the address of one thread's block to any thread of the next phase. */
    double reused = small_blocks ? pages.of_coeval_twins : blocks.of_coeval_twins;
    if (best.layout == MW_LAYOUT_SHARED && usage->allocations >= 2 * (uint64_t)usage->workers &&
        reused >= TWIN_AFFINITY)
        consider(&best, MW_LAYOUT_OWN_BLOCKS, reused, 0);
    if (best.layout == MW_LAYOUT_SHARED && pages.of_twins >= TWIN_AFFINITY)
        consider(&best, owned, pages.of_twins, 0);
    /* Blocks of a page or more could each have an owner, and hardly any was sampled twice. */
    if (best.layout == MW_LAYOUT_SHARED && blocks.twins < LEAST_TWINS &&
        !has_blocks_under(usage, MW_PAGE_BYTES))
        best.layout = MW_LAYOUT_UNCLEAR;
    return best;
}

bool mw_ownership_of_bytes(const struct mw_usage *usage)
{
    if (usage->top_worker >= SOLE_USER_SHARE)
        return false;
    struct test test = { usage, chance_of_same_worker(usage->points) };
    struct affinity bytes = affinity_by(&test, address_key, 0);
    return bytes.of_twins >= CLEAR_AFFINITY && bytes.twins >= usage->points->len / 8;
}

double mw_ownership_turns_in_lines(const struct mw_usage *usage)
{
    if (usage->top_worker >= SOLE_USER_SHARE || !can_fold(usage))
        return 0;
    struct test test = { usage, chance_of_same_worker(usage->points) };
    double period = mw_period_of_items(usage, MW_LINE_BYTES), turn = period / usage->workers;
    bool is_cyclic = turn > 0 && turn < MW_LINE_BYTES &&
                     affinity_by(&test, folded_address_key, period).of_neighbours >= CLEAR_AFFINITY;
    return is_cyclic ? turn : 0;
}
