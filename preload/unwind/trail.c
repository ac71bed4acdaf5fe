#include "unwind/trail.h"

#include "os/memory.h"

#define SITES_BYTES (sizeof(*mw_trail_sites) << MW_TRAIL_SITES_BITS)
#define RETURN_ADDRESS_WORD 1
#define JUDGED_MISSES 256
#define LEAST_TRIES_A_MISS 4
#define RESTED_TRIES 16384

uint64_t *mw_trail_sites;

static void finish(struct mw_trail *trail, const uintptr_t *frame, uintptr_t span)
{
    uint64_t seed = 0, drift = 0;
    unsigned furthest = RETURN_ADDRESS_WORD;
    for (unsigned i = 0; i < trail->count; i++) {
        unsigned word = trail->words[i];
        seed = (seed ^ seed >> 32 ^ word) * MW_GOLDEN;
        furthest = word > furthest ? word : furthest;
        if (frame[word] - (uintptr_t)frame < span)
            drift += mw_trail_weight(i);
    }
    for (unsigned i = trail->count; i < MW_TRAIL_WORDS; i++)
        trail->words[i] = RETURN_ADDRESS_WORD;
    trail->seed = seed;
    trail->drift = drift;
    trail->reach = furthest;
    trail->origin = mw_trail_origin(frame);
}

void mw_trail_remember(struct mw_trail *set, struct mw_trail *laid, const uintptr_t *frame, uintptr_t span,
                       unsigned kind, uint32_t site)
{
    if (laid->count > MW_TRAIL_WORDS || !span)
        return;
    finish(laid, frame, span);
    if (set[0].seed != laid->seed || set[0].origin != laid->origin)
        set[1] = set[0];
    set[0] = *laid;
    uint64_t hash = mw_trail_hash(laid, frame, kind), entry = hash << MW_SITE_BITS | site;
    uint64_t *place = &mw_trail_sites[mw_trail_place(hash)], held = MW_LOAD(*place);
    if (held == entry)
        return;
    if (held)
        MW_STORE(mw_trail_sites[mw_trail_place(hash) ^ 1], held);
    MW_STORE(*place, entry);
}

void mw_trail_count_miss(struct mw_trails *trails)
{
    if (++trails->misses < JUDGED_MISSES)
        return;
    trails->tries = trails->tries < JUDGED_MISSES * LEAST_TRIES_A_MISS ? -RESTED_TRIES : 0;
    trails->misses = 0;
}

bool mw_trail_start(void)
{
    return (mw_trail_sites = mw_map(SITES_BYTES));
}

void mw_trail_forget_all(void)
{
    mw_wipe(mw_trail_sites, SITES_BYTES);
}
