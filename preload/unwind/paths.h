/*
 * Call paths, as a tree that all threads read and none writes on the fast path.
 *
 * A path lists where on the stack each return address lies and what it should be. Finding the current
 * path is checking that list; at the first difference, a hash leads to the path that branches off there.
 */
#ifndef MW_UNWIND_PATHS_H
#define MW_UNWIND_PATHS_H

#include "mw_format.h"
#include "runtime/thread.h"

/* A wrapper's frame: its caller's frame pointer, then the return address. */
#define MW_FRAME ((const uintptr_t *)__builtin_frame_address(0))
#define MW_PATH_BUCKET_BITS 15
#define MW_ALLOCATOR_SITE 1

enum {
    MW_STEP_REBASE = 1,     /* load the frame pointer, which becomes the anchor */
    MW_STEP_FROM_FRAME = 2, /* it is saved near the last frame pointer, not near the anchor */
    MW_STEP_REALIGNED = 4,  /* the anchor is stored at `offset` from it, with the return address below */
    MW_STEP_FLAGS = 7,
    MW_STEP_LAST = MW_STEP_REALIGNED, /* alone, without REBASE */
};

/* A return address, and the way from it to the next. */
struct mw_step {
    uintptr_t return_address; /* 0: the path is cut here */
    union {
        struct {
            int32_t offset; /* of the next return address, from the anchor */
            int32_t rebase; /* 0, or flags plus the offset of the saved frame pointer */
        };
        uint64_t way; /* so one comparison finds a step with no rebase whose offset is within the stack */
    };
};

/* The step along an ordinary chain of frame pointers. */
#define MW_WAY_CHAINED ((uint64_t)MW_STEP_REBASE << 32 | 8)

struct mw_path {
    struct mw_path *next_in_bucket;
    const struct mw_path *parent; /* has the frames before `first` */
    uint32_t site;
    uint8_t first, steps_count;
    uint8_t kind, flags; /* as in the site's record */
    uint64_t time_ns : 63, small : 1;
    struct mw_step steps[];
};

struct mw_walk {
    uintptr_t anchor, frame_pointer;
    uintptr_t low, span; /* the part of the stack that may be read */
};

extern MW_HIDDEN struct mw_path **mw_path_buckets;

MW_INLINE struct mw_path **mw_path_bucket(const struct mw_path *parent, uintptr_t return_address)
{
    return &mw_path_buckets[(((uintptr_t)parent ^ return_address) * 0x9e3779b97f4a7c15u) >>
                            (64 - MW_PATH_BUCKET_BITS)];
}

MW_INLINE struct mw_path *mw_path_branch(const struct mw_path *parent, unsigned first,
                                         uintptr_t return_address)
{
    struct mw_path *path = MW_LOAD(*mw_path_bucket(parent, return_address));
    while (path && MW_UNLIKELY(path->steps[0].return_address != return_address || path->parent != parent ||
                               path->first != first))
        path = MW_LOAD(path->next_in_bucket);
    return path;
}

/* On a stack that is not the thread's own, such as a fiber's, nothing may be read. */
MW_INLINE struct mw_walk mw_walk_start(const struct mw_thread *self, const uintptr_t *frame)
{
    uintptr_t low = (uintptr_t)frame;
    bool own_stack = low - self->stack.start < self->stack.bytes;
    return (struct mw_walk){ low, 0, low, own_stack ? self->stack.start + self->stack.bytes - low : 0 };
}

MW_INLINE uintptr_t mw_walk_read(const struct mw_walk *walk, uintptr_t address)
{
    return MW_LIKELY(address - walk->low < walk->span) ? *(const uintptr_t *)address : 0;
}

/* Returns the next return address, or 0 if it would lie outside the stack. */
MW_INLINE uintptr_t mw_walk_step(struct mw_walk *walk, const struct mw_step *step)
{
    if (MW_UNLIKELY(step->rebase)) {
        uintptr_t base = MW_UNLIKELY(step->rebase & MW_STEP_FROM_FRAME) ? walk->frame_pointer : walk->anchor;
        walk->anchor = walk->frame_pointer = mw_walk_read(walk, base + (step->rebase & ~MW_STEP_FLAGS));
        if (MW_UNLIKELY(step->rebase & MW_STEP_REALIGNED)) {
            walk->anchor = mw_walk_read(walk, walk->frame_pointer + step->offset);
            return mw_walk_read(walk, walk->anchor - 8);
        }
    }
    return mw_walk_read(walk, walk->anchor + step->offset);
}

/*
 * Follows steps for as long as the stack agrees with them. Returns the last one, or the one whose next
 * return address is *found instead. The two common ways have tight loops of their own.
 */
MW_INLINE const struct mw_step *mw_walk_agreeing(struct mw_walk *walk, const struct mw_step *step,
                                                 uintptr_t *found)
{
    for (;; step++) {
        uintptr_t used = walk->anchor - walk->low, room = used < walk->span ? walk->span - used : 0;
        room = room < INT32_MAX ? room : INT32_MAX;
#pragma GCC unroll 4
        for (; step->way < room; step++)
            if (MW_UNLIKELY((*found = *(const uintptr_t *)(walk->anchor + step->way)) !=
                            step[1].return_address))
                return step;
        for (; step->way == MW_WAY_CHAINED && room; step++) {
            uintptr_t next = *(const uintptr_t *)walk->anchor;
            if (MW_UNLIKELY(next + 8 - walk->low >= walk->span || next < walk->low))
                break;
            walk->anchor = walk->frame_pointer = next;
            if (MW_UNLIKELY((*found = *(const uintptr_t *)(next + 8)) != step[1].return_address))
                return step;
        }
        if (step->rebase == MW_STEP_LAST || (*found = mw_walk_step(walk, step)) != step[1].return_address)
            return step;
    }
}

const struct mw_path *mw_path_add(struct mw_thread *self, const uintptr_t *frame,
                                  const struct mw_path *parent, unsigned first, uintptr_t return_address);

/* Paths of small blocks hang from this, apart from the rest, because only they are ever rationed. */
extern MW_HIDDEN const struct mw_path mw_small_paths;

/* Never NULL. `root` is &mw_small_paths or NULL. */
MW_INLINE const struct mw_path *mw_path_under(struct mw_thread *self, const uintptr_t *frame,
                                              const struct mw_path *root)
{
    struct mw_walk walk = mw_walk_start(self, frame);
    const struct mw_path *path = root;
    uintptr_t found = frame[1];
    for (unsigned first = 0;;) {
        const struct mw_path *branch = mw_path_branch(path, first, found);
        if (MW_UNLIKELY(!branch))
            return mw_path_add(self, frame, path, first, found);
        path = branch;
        const struct mw_step *step = mw_walk_agreeing(&walk, path->steps, &found);
        if (MW_LIKELY(step->rebase == MW_STEP_LAST))
            return path;
        first += step + 1 - path->steps;
    }
}

static inline const struct mw_path *mw_path_here(struct mw_thread *self, const uintptr_t *frame)
{
    return mw_path_under(self, frame, NULL);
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
