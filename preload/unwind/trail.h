/*
 * A quick way to a call path that has been found before. A trail lists the stack words that a walk read. If
 * they are the same again, another walk would read the same and find the same path. So a hash of the trail
 * and its words stands for the path, and takes no branch and no load that waits for another.
 */
#ifndef MW_UNWIND_TRAIL_H
#define MW_UNWIND_TRAIL_H

#include "heap/block.h"

/* The default depth needs one group, or two with frame pointers. */
#define MW_TRAIL_GROUP 20
#define MW_TRAIL_WORDS (2 * MW_TRAIL_GROUP)
#define MW_TRAIL_SET_BITS 9
#define MW_TRAIL_SITES_BITS 15

/* When zero, it leads to no site. */
struct mw_trail {
    alignas(64) uint64_t origin;    /* it is only followed from the frame where it was laid */
    uint64_t seed;                  /* a hash of `words`; odd if there are two groups */
    uint64_t latest;                /* the entry of mw_trail_sites that it last led to */
    uint16_t words[MW_TRAIL_WORDS]; /* above the wrapper's frame */
    uint32_t count;                 /* may be over MW_TRAIL_WORDS while it is being laid */
};

/* A thread's own. Each set holds the latest two for the return addresses and frames that hash to it. */
struct mw_trails {
    int64_t tries; /* since `misses` was 0; while below zero, trails are being rested */
    uint64_t salt; /* part of every origin */
    unsigned misses;
    struct mw_trail sets[1u << MW_TRAIL_SET_BITS][2];
};

/* For all threads. An entry is a hash, shifted left over its site. */
extern MW_HIDDEN uint64_t *mw_trail_sites;

MW_INLINE uint64_t mw_trail_origin(const struct mw_trails *trails, const uintptr_t *frame)
{
    return (uintptr_t)frame + MW_LOAD(trails->salt);
}

MW_INLINE struct mw_trail *mw_trail_set(struct mw_trails *trails, const uintptr_t *frame)
{
    return trails->sets[(frame[1] ^ (uintptr_t)frame << 16) * MW_GOLDEN >> (64 - MW_TRAIL_SET_BITS)];
}

/* Odd, unrelated to each other, and short enough for an instruction to hold. */
MW_INLINE uint64_t mw_trail_weight(unsigned index)
{
    uint64_t mixed = (index + 1) * MW_GOLDEN;
    return (mixed ^ mixed >> 29) * MW_GOLDEN >> 33 | 1;
}

MW_INLINE uint64_t mw_trail_sum(const struct mw_trail *trail, const uintptr_t *frame, unsigned first)
{
    uint64_t sum = 0;
#pragma GCC unroll 20
    for (unsigned i = 0; i < MW_TRAIL_GROUP; i++)
        sum += frame[trail->words[first + i]] * mw_trail_weight(first + i);
    return sum;
}

/* `kind` keeps apart the sites of small and large blocks. The trail must be within the stack. */
MW_INLINE uint64_t mw_trail_hash(const struct mw_trail *trail, const uintptr_t *frame, unsigned kind)
{
    uint64_t hash = trail->seed + kind + mw_trail_sum(trail, frame, 0);
    return trail->seed % 2 ? hash + mw_trail_sum(trail, frame, MW_TRAIL_GROUP) : hash;
}

/* It may also be in the other entry of the aligned pair. */
MW_INLINE size_t mw_trail_place(uint64_t hash)
{
    return hash * MW_GOLDEN >> (64 - MW_TRAIL_SITES_BITS);
}

MW_INLINE uint32_t mw_trail_follow(const struct mw_trails *trails, struct mw_trail *trail,
                                   const uintptr_t *frame, unsigned kind)
{
    if (MW_UNLIKELY(trail->origin != mw_trail_origin(trails, frame)))
        return 0;
    uint64_t hash = mw_trail_hash(trail, frame, kind);
    uint64_t tag = hash << MW_SITE_BITS, entry = trail->latest;
    if (MW_UNLIKELY((entry ^ tag) >= MW_MAX_SITES)) {
        entry = MW_LOAD(mw_trail_sites[mw_trail_place(hash)]);
        if (MW_UNLIKELY((entry ^ tag) >= MW_MAX_SITES))
            entry = MW_LOAD(mw_trail_sites[mw_trail_place(hash) ^ 1]);
        if (MW_UNLIKELY((entry ^ tag) >= MW_MAX_SITES))
            return 0;
        trail->latest = entry;
    }
    /* Not from the hash, so that what follows need not wait for it. */
    return entry % MW_MAX_SITES;
}

MW_INLINE bool mw_trails_are_resting(const struct mw_trails *trails)
{
    return trails->tries < 0;
}

/* 0 unless the stack holds a known path along the latest trail from here. */
MW_INLINE uint32_t mw_trail_site(struct mw_trails *trails, const uintptr_t *frame, unsigned kind)
{
    trails->tries++;
    if (MW_UNLIKELY(mw_trails_are_resting(trails)))
        return 0;
    return mw_trail_follow(trails, mw_trail_set(trails, frame), frame, kind);
}

/* The same along the trail before it. */
uint32_t mw_trail_older_site(struct mw_trails *trails, const uintptr_t *frame, unsigned kind);

/* Notes that a walk has read the word this many bytes above the frame. `trail` may be nullptr. */
MW_INLINE void mw_trail_lay(struct mw_trail *trail, uintptr_t offset)
{
    if (!trail)
        return;
    if (offset % 8 || offset / 8 > UINT16_MAX)
        trail->count = MW_TRAIL_WORDS;
    if (trail->count < MW_TRAIL_WORDS)
        trail->words[trail->count] = offset / 8;
    trail->count++;
}

/* For a walk whose result depends on more than the words that it read. */
MW_INLINE void mw_trail_spoil(struct mw_trail *trail)
{
    if (trail)
        trail->count = MW_TRAIL_WORDS + 1;
}

/* Takes a trail that has just been laid, and the site that it led to. `span` is the stack above `frame`. */
void mw_trail_remember(struct mw_trails *trails, struct mw_trail *laid, const uintptr_t *frame,
                       uintptr_t span, unsigned kind, uint32_t site);
/* When the words that they pass may no longer be readable, or mean the same. From any thread. */
void mw_trails_abandon(struct mw_trails *trails);

bool mw_trail_start(void);
/* After code has been unloaded. */
void mw_trail_forget_sites(void);

#endif
