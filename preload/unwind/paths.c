#include "unwind/paths.h"

#include "mw_codec.h"
#include "os/lock.h"
#include "output/journal.h"
#include "runtime/settings.h"
#include "unwind/rules.h"

/* `first` of a derived site, which no walk asks for. */
#define DERIVED 0xff
/* Set in a return address that must no longer match. */
#define STALE ((uintptr_t)1 << 63)
/* Where allocations go once every site number is taken. */
#define OVERFLOW_SITE 2
#define SITES_KEPT_FOR_DERIVING 8192

/* Recursive programs have no end of deep paths. As the tree grows, only shallower branches are added. */
static const struct {
    size_t tree_bytes;
    unsigned depth;
} rationing[] = { { 3u << 20, 10 }, { 4u << 20, 6 }, { 5u << 20, 3 } };

struct mw_path **mw_path_buckets;
const struct mw_path mw_small_paths = { .small = true };

static const struct mw_path **by_site;
static const char **names;
static uint32_t sites = 1;
static size_t tree_bytes;
static unsigned depths[2]; /* to which new branches go, for large blocks and for small */
static struct mw_arena arena;
static struct mw_lock lock;

static const struct mw_path *insert(const struct mw_path *shape, const struct mw_step *steps,
                                    const char *name)
{
    size_t bytes = sizeof(*shape) + shape->steps_count * sizeof(*steps);
    struct mw_path *path = sites < MW_MAX_SITES ? mw_arena_take(&arena, bytes) : NULL;
    if (!path)
        return by_site[OVERFLOW_SITE];
    *path = *shape;
    path->site = sites;
    path->time_ns = mw_now_ns();
    memcpy(path->steps, steps, shape->steps_count * sizeof(*steps));
    by_site[sites] = path;
    if (name)
        names[sites] = mw_arena_copy(&arena, name);
    MW_STORE(sites, sites + 1);
    tree_bytes += bytes;
    struct mw_path **link = mw_path_bucket(shape->parent, steps[0].return_address);
    while (*link)
        link = &(*link)->next_in_bucket;
    /* Release: pairs with mw_path_branch. */
    MW_STORE(*link, path);
    return path;
}

static unsigned depth_under(const struct mw_path *parent)
{
    return MW_LOAD(depths[parent && parent->small]);
}

static void ration(void)
{
    unsigned depth = depths[true];
    for (size_t i = 0; i < MW_COUNT(rationing); i++)
        if (tree_bytes > rationing[i].tree_bytes && rationing[i].depth < depth)
            depth = rationing[i].depth;
    if (sites > MW_MAX_SITES - 2 * SITES_KEPT_FOR_DERIVING)
        depth = 0;
    if (sites > MW_MAX_SITES - SITES_KEPT_FOR_DERIVING)
        MW_STORE(depths[false], 0);
    if (depth == depths[true])
        return;
    MW_STORE(depths[true], depth);
    mw_note(MW_NOTE_INFO,
            "there are so many call paths that later ones, for blocks up to 4 KiB, keep %u frames", depth);
}

/* What is known at compile time of a frame: where it ends and where its caller's frame pointer is kept. */
struct layout {
    int32_t cfa, saved_bp; /* from the anchor; saved_bp is a step's `rebase`, or 0 if it is lost */
};

static bool plan_step(struct layout *layout, struct mw_rule rule, struct mw_step *step)
{
    bool rebased = rule.cfa != MW_CFA_FROM_SP, realigned = rule.cfa == MW_CFA_STORED_NEAR_BP;
    if (rule.cfa < MW_CFA_FROM_SP || (rebased && !layout->saved_bp) || (!rebased && rule.cfa_offset <= 0))
        return false;
    layout->cfa = realigned ? 0 : rule.cfa_offset + (rebased ? 0 : layout->cfa);
    step->offset = realigned ? rule.cfa_offset : layout->cfa - 8;
    step->rebase = rebased ? layout->saved_bp | (realigned ? MW_STEP_REALIGNED : 0) : 0;
    if (rule.bp == MW_BP_NEAR_CFA)
        layout->saved_bp = (layout->cfa + rule.bp_offset) | MW_STEP_REBASE;
    else if (rule.bp == MW_BP_NEAR_BP && rebased)
        layout->saved_bp = rule.bp_offset | MW_STEP_REBASE | MW_STEP_FROM_FRAME;
    else if (rule.bp != MW_BP_UNCHANGED || rebased)
        layout->saved_bp = 0;
    return true;
}

/* Returns the number of steps. */
static unsigned unwind(const struct mw_thread *self, const uintptr_t *frame, unsigned depth,
                       struct mw_step *steps, bool *whole)
{
    struct mw_walk walk = mw_walk_start(self, frame);
    struct layout layout = { 16, MW_STEP_REBASE };
    steps[0].return_address = frame[1];
    unsigned count = 1;
    for (; count < depth && steps[count - 1].return_address; count++) {
        struct mw_rule rule = mw_rule_for(steps[count - 1].return_address);
        *whole = rule.cfa == MW_CFA_OUTERMOST;
        if (!plan_step(&layout, rule, &steps[count - 1]))
            break;
        steps[count].return_address = mw_walk_step(&walk, &steps[count - 1]);
    }
    return count;
}

struct branching {
    const uintptr_t *frame;
    const struct mw_path *parent;
    unsigned first;
    uintptr_t return_address;
    const struct mw_path *result;
};

static const struct mw_path *grow(const struct mw_thread *self, const struct branching *branching)
{
    struct mw_step steps[MW_MAX_DEPTH];
    bool whole = false;
    unsigned first = branching->first;
    unsigned count = branching->return_address
                         ? unwind(self, branching->frame, depth_under(branching->parent), steps, &whole)
                         : 0;
    if (count <= first || steps[first].return_address != branching->return_address) {
        steps[first].return_address = branching->return_address;
        count = first + 1;
    }
    steps[count - 1].offset = 0;
    steps[count - 1].rebase = MW_STEP_LAST;
    struct mw_path shape = { .parent = branching->parent,
                             .first = first,
                             .steps_count = count - first,
                             .small = branching->parent && branching->parent->small,
                             .kind = MW_SITE_HEAP,
                             .flags = whole ? 0 : MW_SITE_CUT };
    return insert(&shape, steps + first, NULL);
}

static void add_branch(struct mw_thread *self, void *argument)
{
    struct branching *branching = argument;
    mw_lock(&lock);
    branching->result = mw_path_branch(branching->parent, branching->first, branching->return_address);
    if (!branching->result) {
        branching->result = grow(self, branching);
        ration();
    }
    mw_unlock(&lock);
}

const struct mw_path *mw_path_add(struct mw_thread *self, const uintptr_t *frame,
                                  const struct mw_path *parent, unsigned first, uintptr_t return_address)
{
    struct branching branching = { frame, parent, first, return_address, by_site[OVERFLOW_SITE] };
    if (first >= depth_under(parent)) {
        const struct mw_path *cut = mw_path_branch(parent, first, 0);
        if (cut || !depth_under(parent))
            return cut ? cut : branching.result;
        branching.return_address = 0;
    }
    mw_aside(self, add_branch, &branching);
    return branching.result;
}

/* A derived site's first step is only a key, above any address so that no unloading touches it. */
static uintptr_t derived_key(uintptr_t routine, enum mw_site_kind kind, unsigned flags, const char *name)
{
    uint64_t name_hash = name ? mw_checksum((const uint8_t *)name, strlen(name)) : 0;
    return (((name_hash << 16 | kind << 8 | flags) * 0x9e3779b97f4a7c15u) ^ routine) | STALE;
}

uint32_t mw_site_derived(const struct mw_path *base, enum mw_site_kind kind)
{
    const struct mw_path *path = mw_path_branch(base, DERIVED, derived_key(0, kind, 0, NULL));
    return path ? path->site : 0;
}

uint32_t mw_site_derive(const struct mw_path *base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                        const char *name)
{
    uintptr_t key = derived_key(routine, kind, flags, name);
    struct mw_step steps[2] = { { .return_address = key }, { .return_address = routine } };
    const struct mw_path *path = mw_path_branch(base, DERIVED, key);
    if (path)
        return path->site;
    if (name && MW_LOAD(sites) > MW_MAX_SITES - SITES_KEPT_FOR_DERIVING / 2)
        return mw_site_derive(base, routine, kind, flags & ~MW_SITE_NAMED, NULL);
    struct mw_path shape = { .parent = base,
                             .first = DERIVED,
                             .steps_count = 2,
                             .kind = kind,
                             .flags = flags | (base ? base->flags & MW_SITE_CUT : 0) };
    mw_lock(&lock);
    path = mw_path_branch(base, DERIVED, key);
    if (!path)
        path = insert(&shape, steps, name);
    mw_unlock(&lock);
    return path ? path->site : 0;
}

bool mw_paths_start(void)
{
    mw_path_buckets = mw_map(sizeof(*mw_path_buckets) << MW_PATH_BUCKET_BITS);
    by_site = mw_map(MW_MAX_SITES * sizeof(*by_site));
    names = mw_map(MW_MAX_SITES * sizeof(*names));
    depths[false] = depths[true] = mw_setting_number(MW_SET_DEPTH);
    return mw_path_buckets && by_site && names && mw_rules_start() &&
           mw_site_derive(NULL, 0, MW_SITE_ALLOCATOR, 0, NULL) == MW_ALLOCATOR_SITE &&
           mw_site_derive(NULL, 0, MW_SITE_HEAP, MW_SITE_NAMED | MW_SITE_CUT,
                          "(call paths past the limit)") == OVERFLOW_SITE;
}

uint32_t mw_sites_count(void)
{
    return MW_LOAD(sites);
}

const struct mw_path *mw_site_path(uint32_t site)
{
    return by_site[site];
}

const char *mw_site_describe(uint32_t site, struct mw_site_record *record)
{
    const struct mw_path *path = by_site[site];
    *record = (struct mw_site_record){
        .id = site, .kind = path->kind, .flags = path->flags, .time_ns = path->time_ns
    };
    for (; path && path->first == DERIVED; path = path->parent)
        record->frames[0] = path->steps[1].return_address & ~STALE;
    for (unsigned end = path ? path->first + path->steps_count : 0; path;
         end = path->first, path = path->parent)
        for (unsigned i = path->first; i < end; i++)
            record->frames[i] = path->steps[i - path->first].return_address & ~STALE;
    while (record->depth < MW_MAX_DEPTH && record->frames[record->depth])
        record->depth++;
    return names[site];
}

void mw_paths_forget(uintptr_t start, uintptr_t end)
{
    mw_lock(&lock);
    mw_rules_forget(start, end);
    for (uint32_t site = 1; site < sites; site++) {
        struct mw_path *path = (struct mw_path *)by_site[site];
        for (struct mw_step *step = path->steps; step < path->steps + path->steps_count; step++)
            if (step->return_address >= start && step->return_address < end)
                MW_STORE(step->return_address, step->return_address | STALE);
    }
    mw_unlock(&lock);
}

void mw_paths_after_fork(void)
{
    if (!mw_lock_reset(&lock))
        return;
    arena = (struct mw_arena){ NULL, NULL };
    mw_rules_stop_learning();
}
