/* Steps from one return address on the stack to the next. */
#ifndef MW_UNWIND_WALK_H
#define MW_UNWIND_WALK_H

#include "unwind/trail.h"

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
    int32_t offset;           /* of the next return address, from the anchor */
    int32_t rebase;           /* 0, or flags plus the offset of the saved frame pointer */
};

struct mw_walk {
    uintptr_t anchor, frame_pointer;
    uintptr_t low, span; /* the part of the stack that may be read */
    struct mw_trail *trail;
};

/* Starts at the wrapper's own return address, and lays `trail` anew. */
MW_INLINE struct mw_walk mw_walk_start(const uintptr_t *frame, uintptr_t span, struct mw_trail *trail)
{
    trail->count = 0;
    mw_trail_lay(trail, sizeof(*frame));
    return (struct mw_walk){ (uintptr_t)frame, 0, (uintptr_t)frame, span, trail };
}

MW_INLINE uintptr_t mw_walk_read(const struct mw_walk *walk, uintptr_t address)
{
    if (MW_UNLIKELY(address - walk->low >= walk->span)) {
        mw_trail_spoil(walk->trail);
        return 0;
    }
    mw_trail_lay(walk->trail, address - walk->low);
    return *(const uintptr_t *)address;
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
 * Works out up to `depth` steps from the unwind tables, and returns their number. Sets *whole if they reach
 * the outermost frame. With signals blocked and the paths' lock held.
 */
unsigned mw_walk_plan(const uintptr_t *frame, uintptr_t span, unsigned depth, struct mw_step *steps,
                      bool *whole);

#endif
