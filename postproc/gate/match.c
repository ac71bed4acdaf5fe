/*
 * An id names a call path. Where several allocations share one, such as two calls of malloc in a function,
 * their ids follow their order in the source, and an edit can pass one's id to another. So among those, and
 * among objects whose id the other side lacks, likeness decides.
 */
#include "gate/match.h"

#include <math.h>

/* Likeness is sought among this many objects a side, the most sampled; the work is its square. */
#define MAX_CANDIDATES 128
/* Size, file and behaviour together fall short: they are alike in too many unrelated objects. */
#define ENOUGH_ALIKE 0.6
#define SAME_ID_BONUS 0.12

struct candidate {
    unsigned pair;
    const struct mw_usage *base;
    double likeness;
};

static bool same_text(const json_t *a, const json_t *b, const char *key)
{
    return g_str_equal(mw_json_text(a, key), mw_json_text(b, key));
}

static double count_found(const json_t *frames, const json_t *among)
{
    double found = 0;
    for (size_t i = 0; i < MIN(json_array_size(frames), MW_MAX_DEPTH); i++) {
        bool is_there = false;
        for (size_t j = 0; !is_there && j < MIN(json_array_size(among), MW_MAX_DEPTH); j++)
            is_there = same_text(json_array_get(frames, i), json_array_get(among, j), "function");
        found += is_there;
    }
    return found;
}

/* How far two lists of frames name the same functions, from 0 to 1; `neither` if both are empty. */
static double overlap(const json_t *a, const json_t *b, const char *key, double neither)
{
    const json_t *x = json_object_get(a, key), *y = json_object_get(b, key);
    double all = (double)(json_array_size(x) + json_array_size(y));
    return all ? (count_found(x, y) + count_found(y, x)) / all : neither;
}

static double closeness(const json_t *a, const json_t *b, const char *key)
{
    double x = mw_json_number(a, key), y = mw_json_number(b, key);
    return x > 0 && y > 0 ? fmin(x, y) / fmax(x, y) : 0;
}

static double site_likeness(const json_t *a, const json_t *b)
{
    double lines_apart = fabs(mw_json_number(a, "line") - mw_json_number(b, "line"));
    return 0.2 * same_text(a, b, "function") +
           (same_text(a, b, "file") ? 0.05 + 0.1 / (1 + lines_apart / 5) : 0);
}

/* Where it is allocated, what it is like and who uses it: a rename or a move changes only some of these. */
static double likeness(const struct mw_usage *a, const struct mw_usage *b)
{
    double shares_apart = fabs(mw_usage_remote_share(a).value - mw_usage_remote_share(b).value);
    return site_likeness(mw_usage_site(a), mw_usage_site(b)) + 0.1 * overlap(a->json, b->json, "stack", 0) +
           0.15 * closeness(a->json, b->json, "bytes") + 0.05 * closeness(a->json, b->json, "allocations") +
           0.3 * overlap(a->json, b->json, "access_lines", 0.5) + 0.2 * fmax(0, 1 - shares_apart);
}

static bool same_path(const struct mw_usage *a, const struct mw_usage *b)
{
    return same_text(mw_usage_site(a), mw_usage_site(b), "function") &&
           same_text(a->json, b->json, "variable") && overlap(a->json, b->json, "stack", 0) == 1;
}

static double score(const struct mw_side *base, const struct mw_usage *before, const struct mw_side *new,
                    const struct mw_usage *after)
{
    if (g_str_equal(before->id, after->id))
        return fmax(ENOUGH_ALIKE, likeness(before, after) + SAME_ID_BONUS);
    bool both_free =
        !g_hash_table_contains(new->by_id, before->id) && !g_hash_table_contains(base->by_id, after->id);
    bool may_match = same_text(before->json, after->json, "kind") && before->samples && after->samples &&
                     (both_free || same_path(before, after));
    return may_match ? likeness(before, after) : 0;
}

static int most_alike_first(const void *a, const void *b)
{
    double x = ((const struct candidate *)a)->likeness, y = ((const struct candidate *)b)->likeness;
    return (x < y) - (x > y);
}

static GArray *find_candidates(const struct mw_side *base, const struct mw_side *new)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (unsigned i = 0; i < MIN(new->objects->len, MAX_CANDIDATES); i++) {
        for (unsigned j = 0; j < MIN(base->objects->len, MAX_CANDIDATES); j++) {
            const struct mw_usage *before = base->objects->pdata[j];
            struct candidate candidate = { i, before, score(base, before, new, new->objects->pdata[i]) };
            if (candidate.likeness >= ENOUGH_ALIKE)
                g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, most_alike_first);
    return candidates;
}

static void offer(GArray *pairs, unsigned index, const struct mw_usage *before, GHashTable *taken)
{
    struct mw_pair *pair = &g_array_index(pairs, struct mw_pair, index);
    if (before && !pair->base && g_hash_table_add(taken, (void *)before))
        pair->base = before;
}

GArray *mw_match_objects(const struct mw_side *base, const struct mw_side *new)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct mw_pair));
    g_autoptr(GHashTable) taken = g_hash_table_new(nullptr, nullptr);
    for (unsigned i = 0; i < new->objects->len; i++)
        g_array_append_vals(pairs, &(struct mw_pair){ nullptr, new->objects->pdata[i] }, 1);

    g_autoptr(GArray) candidates = find_candidates(base, new);
    for (unsigned i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        offer(pairs, candidate->pair, candidate->base, taken);
    }
    for (unsigned i = 0; i < new->objects->len; i++)
        offer(pairs, i, g_hash_table_lookup(base->by_id, g_array_index(pairs, struct mw_pair, i).new->id),
              taken);

    for (unsigned i = 0; i < base->objects->len; i++)
        if (!g_hash_table_contains(taken, base->objects->pdata[i]))
            g_array_append_vals(pairs, &(struct mw_pair){ base->objects->pdata[i], nullptr }, 1);
    return pairs;
}
