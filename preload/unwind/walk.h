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

struct mw_walk {
    uintptr_t anchor, frame_pointer;
    uintptr_t low, span; /* the part of the stack that may be read */
    struct mw_trail *trail;
};

/* Starts at the wrapper's own return address, and lays `trail` anew unless it is NULL. */
MW_INLINE struct mw_walk mw_walk_start(const uintptr_t *frame, uintptr_t span, struct mw_trail *trail)
{
    if (trail)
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
 * Follows steps for as long as the stack agrees with them. Returns the last one, or the one whose next
 * return address is *found instead. The two common ways have tight loops of their own, which lay no trail.
 */
MW_INLINE const struct mw_step *mw_walk_agreeing(struct mw_walk *walk, const struct mw_step *step,
                                                 uintptr_t *found)
{
    for (;; step++) {
        uintptr_t used = walk->anchor - walk->low,
                  room = !walk->trail && used < walk->span ? walk->span - used : 0;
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

/*
 * Works out up to `depth` steps from the unwind tables, and returns their number. Sets *whole if they reach
 * the outermost frame. With signals blocked and the paths' lock held.
 */
unsigned mw_walk_plan(const uintptr_t *frame, uintptr_t span, unsigned depth, struct mw_step *steps,
                      bool *whole);

#endif
