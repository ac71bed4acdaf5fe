#include "unwind/paths.h"

#include "output/journal.h"
#include "runtime/process.h"
#include "runtime/settings.h"
#include "unwind/rules.h"
#include "unwind/walk.h"

/* Recursive programs have no end of deep paths. From so many sites on, new paths of small blocks are cut. */
static const struct {
    uint32_t sites;
    unsigned depth;
} rationing[] = { { 16000, 10 }, { 24000, 6 }, { 32000, 3 } };

static unsigned full_depth;

/* 0 on a stack that is not the thread's own, such as a fiber's, where nothing may be read. */
static uintptr_t stack_above(const struct mw_thread *self, const uintptr_t *frame)
{
    uintptr_t below = (uintptr_t)frame - self->stack.start;
    return below < self->stack.bytes ? self->stack.bytes - below : 0;
}

static void learn(struct mw_thread *, void *walk)
{
    mw_walk_learning(walk);
}

static void announce_depth(struct mw_thread *, void *walk)
{
    mw_note(MW_NOTE_INFO,
            "there are so many call paths that later ones, for blocks up to 4 KiB, keep %u frames",
            ((struct mw_walk *)walk)->depth);
}

static uint64_t site_hash(const struct mw_walk *walk, bool small)
{
    return mw_walk_hash_step(walk->hash, small);
}

static void cut(struct mw_walk *walk, unsigned depth)
{
    walk->depth = depth;
    walk->whole = false;
    walk->hash = 0;
    for (unsigned i = 0; i < depth; i++)
        walk->hash = mw_walk_hash_step(walk->hash, walk->frames[i]);
}

/* A path keeps the depth that it was first given, so that its object is not split. */
static uint32_t cut_or_add(struct mw_thread *self, struct mw_walk *walk, bool small)
{
    static unsigned announced = MW_MAX_DEPTH;
    uint32_t site = 0, sites = mw_sites_count();
    for (size_t i = 0; !site && small && i < MW_COUNT(rationing) && sites > rationing[i].sites; i++) {
        if (rationing[i].depth >= walk->depth)
            continue;
        cut(walk, rationing[i].depth);
        site = mw_site_find(site_hash(walk, small));
        if (walk->depth < MW_LOAD(announced)) {
            MW_STORE(announced, walk->depth);
            mw_aside(self, announce_depth, walk);
        }
    }
    if (site)
        return site;
    /* A finished recording makes no more system calls. */
    if (sites > MW_MAX_SITES - (small ? 2 : 1) * MW_SITES_KEPT_FOR_DERIVING ||
        MW_LOAD(mw_process.phase) == MW_FINISHED)
        return MW_OVERFLOW_SITE;
    return mw_site_add(site_hash(walk, small),
                       &(struct mw_site_shape){ MW_SITE_HEAP, walk->whole ? 0 : MW_SITE_CUT, walk->depth,
                                                walk->frames, nullptr });
}

MW_INLINE uint32_t walk_to_site(struct mw_thread *self, const uintptr_t *frame, bool small,
                                struct mw_trail *trail)
{
    uintptr_t frames[full_depth]; /* the host's stack may be nearly full */
    struct mw_walk walk = {
        .frame = frame, .span = stack_above(self, frame), .frames = frames, .most = full_depth
    };
    if (MW_UNLIKELY(!(trail ? mw_walk_laying(&walk, trail) : mw_walk(&walk)))) {
        mw_trail_spoil(trail);
        mw_aside(self, learn, &walk);
    }
    uint32_t site = mw_site_find(site_hash(&walk, small));
    return MW_LIKELY(site) ? site : cut_or_add(self, &walk, small);
}

uint32_t mw_path_walked(struct mw_thread *self, const uintptr_t *frame, bool small)
{
    return walk_to_site(self, frame, small, nullptr);
}

uint32_t mw_path_sought(struct mw_thread *self, const uintptr_t *frame, bool small)
{
    if (mw_trails_are_resting(&self->trails))
        return mw_path_walked(self, frame, small);
    uint32_t site = mw_trail_older_site(&self->trails, frame, small);
    if (site)
        return site;
    struct mw_trail laid;
    site = walk_to_site(self, frame, small, &laid);
    mw_trail_remember(&self->trails, &laid, frame, stack_above(self, frame), small, site);
    return site;
}

bool mw_paths_start(void)
{
    full_depth = mw_setting_number(MW_SET_DEPTH);
    return mw_sites_start() && mw_rules_start() && mw_trail_start();
}

void mw_paths_forget(uintptr_t start, uintptr_t end)
{
    mw_rules_forget(start, end);
    mw_sites_forget(start, end);
    mw_trail_forget_sites();
    for (unsigned i = 0; i < mw_threads_count(); i++)
        mw_trails_abandon(&mw_threads_at(i)->trails);
}
