#include "unwind/trail.h"

#include "os/memory.h"

#define SITES_BYTES (sizeof(*mw_trail_sites) << MW_TRAIL_SITES_BITS)
#define RETURN_ADDRESS_WORD 1
#define JUDGED_MISSES 256
#define LEAST_TRIES_A_MISS 2
#define RESTED_TRIES 16384

uint64_t *mw_trail_sites;

/* Saved frame pointers count by their distance from the frame, so the hash holds in any thread. */
static uint64_t seed_of(const struct mw_trail *trail, const uintptr_t *frame, uintptr_t span)
{
    uint64_t seed = 0, drift = 0;
    for (unsigned i = 0; i < trail->count; i++) {
        seed = (seed ^ seed >> 32 ^ trail->words[i]) * MW_GOLDEN;
        if (frame[trail->words[i]] - (uintptr_t)frame < span)
            drift += mw_trail_weight(i);
    }
    return (seed << 1 | (trail->count > MW_TRAIL_GROUP)) - (uintptr_t)frame * drift;
}

/* A miss costs more than a walk alone, so trails are rested for a while if they often miss. */
static void count_miss(struct mw_trails *trails)
{
    if (++trails->misses < JUDGED_MISSES)
        return;
    trails->tries = trails->tries < JUDGED_MISSES * LEAST_TRIES_A_MISS ? -RESTED_TRIES : 0;
    trails->misses = 0;
}

uint32_t mw_trail_older_site(struct mw_trails *trails, const uintptr_t *frame, unsigned kind)
{
    return mw_trail_follow(trails, mw_trail_set(trails, frame) + 1, frame, kind);
}

void mw_trail_remember(struct mw_trails *trails, struct mw_trail *laid, const uintptr_t *frame,
                       uintptr_t span, unsigned kind, uint32_t site)
{
    count_miss(trails);
    if (laid->count > MW_TRAIL_WORDS || !span)
        return;
    for (unsigned i = laid->count; i < MW_TRAIL_WORDS; i++)
        laid->words[i] = RETURN_ADDRESS_WORD;
    laid->seed = seed_of(laid, frame, span);
    laid->origin = mw_trail_origin(trails, frame);
    struct mw_trail *set = mw_trail_set(trails, frame);
    if (set[0].seed != laid->seed || set[0].origin != laid->origin)
        set[1] = set[0];
    uint64_t hash = mw_trail_hash(laid, frame, kind), entry = hash << MW_SITE_BITS | site;
    laid->latest = entry;
    set[0] = *laid;
    uint64_t *place = &mw_trail_sites[mw_trail_place(hash)], held = MW_LOAD(*place);
    if (held == entry)
        return;
    if (held)
        MW_STORE(mw_trail_sites[mw_trail_place(hash) ^ 1], held);
    MW_STORE(*place, entry);
}

void mw_trails_abandon(struct mw_trails *trails)
{
    __atomic_add_fetch(&trails->salt, MW_GOLDEN, __ATOMIC_RELEASE);
}

bool mw_trail_start(void)
{
    return (mw_trail_sites = mw_map(SITES_BYTES));
}

void mw_trail_forget_sites(void)
{
    mw_wipe(mw_trail_sites, SITES_BYTES);
}
