#include "unwind/paths.h"

#include "mw_codec.h"
#include "os/lock.h"
#include "output/journal.h"
#include "runtime/settings.h"
#include "unwind/rules.h"

#define BUCKET_BITS 15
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

static struct mw_path **buckets;
static const struct mw_path small_root = { .small = true };
static const struct mw_path **by_site;
static const char **names;
static uint32_t sites = 1;
static size_t tree_bytes;
static unsigned depths[2]; /* to which new branches go, for large blocks and for small */
static struct mw_arena arena;
static struct mw_lock lock;

static struct mw_path **bucket_of(const struct mw_path *parent, uintptr_t return_address)
{
    return &buckets[((uintptr_t)parent ^ return_address) * MW_GOLDEN >> (64 - BUCKET_BITS)];
}

static struct mw_path *branch_of(const struct mw_path *parent, unsigned first, uintptr_t return_address)
{
    struct mw_path *path = MW_LOAD(*bucket_of(parent, return_address));
    while (path && MW_UNLIKELY(path->steps[0].return_address != return_address || path->parent != parent ||
                               path->first != first))
        path = MW_LOAD(path->next_in_bucket);
    return path;
}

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
    struct mw_path **link = bucket_of(shape->parent, steps[0].return_address);
    while (*link)
        link = &(*link)->next_in_bucket;
    /* Release: pairs with branch_of. */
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
                         ? mw_walk_plan(branching->frame, mw_stack_above(self, branching->frame),
                                        depth_under(branching->parent), steps, &whole)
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
    branching->result = branch_of(branching->parent, branching->first, branching->return_address);
    if (!branching->result) {
        branching->result = grow(self, branching);
        ration();
    }
    mw_unlock(&lock);
}

static const struct mw_path *add_path(struct mw_thread *self, struct branching branching,
                                      struct mw_trail *trail)
{
    unsigned depth = depth_under(branching.parent);
    if (branching.first >= depth) {
        const struct mw_path *cut = branch_of(branching.parent, branching.first, 0);
        if (cut)
            return cut;
        branching.return_address = 0;
    }
    mw_trail_spoil(trail);
    if (depth)
        mw_aside(self, add_branch, &branching);
    return branching.result;
}

MW_INLINE const struct mw_path *walk_tree(struct mw_thread *self, const uintptr_t *frame,
                                          const struct mw_path *path, struct mw_trail *trail)
{
    struct mw_walk walk = mw_walk_start(frame, mw_stack_above(self, frame), trail);
    uintptr_t found = frame[1];
    for (unsigned first = 0;;) {
        const struct mw_path *branch = branch_of(path, first, found);
        if (MW_UNLIKELY(!branch))
            return add_path(self, (struct branching){ frame, path, first, found, by_site[OVERFLOW_SITE] },
                            trail);
        path = branch;
        const struct mw_step *step = mw_walk_agreeing(&walk, path->steps, &found);
        if (MW_LIKELY(step->rebase == MW_STEP_LAST))
            return path;
        first += step + 1 - path->steps;
    }
}

const struct mw_path *mw_path_walked(struct mw_thread *self, const uintptr_t *frame, bool small)
{
    return walk_tree(self, frame, small ? &small_root : NULL, NULL);
}

uint32_t mw_site_sought(struct mw_thread *self, const uintptr_t *frame, bool small)
{
    struct mw_trail *set = mw_trail_set(&self->trails, frame), laid;
    uintptr_t span = mw_stack_above(self, frame);
    uint32_t site = mw_trail_site(&set[1], frame, span, small);
    if (site)
        return site;
    mw_trail_count_miss(&self->trails);
    site = walk_tree(self, frame, small ? &small_root : NULL, &laid)->site;
    mw_trail_remember(set, &laid, frame, span, small, site);
    return site;
}

/* A derived site's first step is only a key, above any address so that no unloading touches it. */
static uintptr_t derived_key(uintptr_t routine, enum mw_site_kind kind, unsigned flags, const char *name)
{
    uint64_t name_hash = name ? mw_checksum((const uint8_t *)name, strlen(name)) : 0;
    return (((name_hash << 16 | kind << 8 | flags) * MW_GOLDEN) ^ routine) | STALE;
}

uint32_t mw_site_derived(const struct mw_path *base, enum mw_site_kind kind)
{
    const struct mw_path *path = branch_of(base, DERIVED, derived_key(0, kind, 0, NULL));
    return path ? path->site : 0;
}

uint32_t mw_site_derive(const struct mw_path *base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                        const char *name)
{
    uintptr_t key = derived_key(routine, kind, flags, name);
    struct mw_step steps[2] = { { .return_address = key }, { .return_address = routine } };
    const struct mw_path *path = branch_of(base, DERIVED, key);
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
    path = branch_of(base, DERIVED, key);
    if (!path)
        path = insert(&shape, steps, name);
    mw_unlock(&lock);
    return path ? path->site : 0;
}

bool mw_paths_start(void)
{
    buckets = mw_map(sizeof(*buckets) << BUCKET_BITS);
    by_site = mw_map(MW_MAX_SITES * sizeof(*by_site));
    names = mw_map(MW_MAX_SITES * sizeof(*names));
    depths[false] = depths[true] = mw_setting_number(MW_SET_DEPTH);
    return buckets && by_site && names && mw_rules_start() && mw_trail_start() &&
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
    mw_trail_forget_all();
    mw_unlock(&lock);
}

void mw_paths_after_fork(void)
{
    if (!mw_lock_reset(&lock))
        return;
    arena = (struct mw_arena){ NULL, NULL };
    mw_rules_stop_learning();
}
