/*
 * Call paths, as a tree that all threads read and none writes on the fast path.
 *
 * A path lists where on the stack each return address lies and what it should be. Finding the current
 * path is checking that list; at the first difference, a hash leads to the path that branches off there.
 * The trail of that walk saves the next one.
 */
#ifndef MW_UNWIND_PATHS_H
#define MW_UNWIND_PATHS_H

#include "mw_format.h"
#include "runtime/thread.h"
#include "unwind/walk.h"

/* A wrapper's frame: its caller's frame pointer, then the return address. */
#define MW_FRAME ((const uintptr_t *)__builtin_frame_address(0))
#define MW_ALLOCATOR_SITE 1

struct mw_path {
    struct mw_path *next_in_bucket;
    const struct mw_path *parent; /* has the frames before `first` */
    uint32_t site;
    uint8_t first, steps_count;
    uint8_t kind, flags; /* as in the site's record */
    uint64_t time_ns : 63, small : 1;
    struct mw_step steps[];
};

/* 0 on a stack that is not the thread's own, such as a fiber's, where nothing may be read. */
MW_INLINE uintptr_t mw_stack_above(const struct mw_thread *self, const uintptr_t *frame)
{
    uintptr_t below = (uintptr_t)frame - self->stack.start;
    return below < self->stack.bytes ? self->stack.bytes - below : 0;
}

/* Never NULL. */
const struct mw_path *mw_path_walked(struct mw_thread *self, const uintptr_t *frame, bool small);

static inline const struct mw_path *mw_path_here(struct mw_thread *self, const uintptr_t *frame)
{
    return mw_path_walked(self, frame, false);
}

/* For a path that is not along the latest trail. */
uint32_t mw_site_sought(struct mw_thread *self, const uintptr_t *frame, bool small);

/*
 * The site of a block allocated here. Small blocks have sites of their own, because only they are rationed.
 * Only for a thread in the allocator, where no signal handler can come to change its trails.
 */
MW_INLINE uint32_t mw_site_here(struct mw_thread *self, const uintptr_t *frame, bool small)
{
    if (MW_UNLIKELY(self->trails.tries++ < 0))
        return mw_path_walked(self, frame, small)->site;
    uint32_t site =
        mw_trail_site(mw_trail_set(&self->trails, frame), frame, mw_stack_above(self, frame), small);
    return MW_LIKELY(site) ? site : mw_site_sought(self, frame, small);
}

/* The nameless site that mw_site_derive has made from `base`, or 0. */
uint32_t mw_site_derived(const struct mw_path *base, enum mw_site_kind kind);

/* All below run with signals blocked. */
bool mw_paths_start(void);
/* A site with the frames of `base`, or else with `routine` alone if not 0, and its own kind and name. */
uint32_t mw_site_derive(const struct mw_path *base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                        const char *name);
uint32_t mw_sites_count(void);
const struct mw_path *mw_site_path(uint32_t site);
/* Returns the site's text. */
const char *mw_site_describe(uint32_t site, struct mw_site_record *record);
/* Keeps paths through unloaded code from matching whatever is loaded there next. */
void mw_paths_forget(uintptr_t start, uintptr_t end);
void mw_paths_after_fork(void);

#endif
