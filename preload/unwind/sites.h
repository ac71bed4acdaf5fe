/*
 * Sites: the call paths and other owners that blocks refer to by number, found by a hash. Nothing here locks,
 * so it can run in a signal handler or across a fork. The price: threads that add a site in the same instant
 * may get a number each, which the report merges.
 */
#ifndef MW_UNWIND_SITES_H
#define MW_UNWIND_SITES_H

#include "heap/block.h"
#include "mw_format.h"

#define MW_ALLOCATOR_SITE 1
/* Where allocations go once every number is taken. */
#define MW_OVERFLOW_SITE 2
#define MW_SITES_KEPT_FOR_DERIVING 8192

struct mw_site_shape {
    enum mw_site_kind kind;
    unsigned flags, depth;
    const uintptr_t *frames;
    const char *name; /* may be nullptr */
};

bool mw_sites_start(void);
/* 0 if there is none. */
uint32_t mw_site_find(uint64_t hash);
uint32_t mw_site_add(uint64_t hash, const struct mw_site_shape *shape);

/* A site with the frames of `base`, or else with `routine` alone if not 0, and its own kind and name. */
uint32_t mw_site_derive(uint32_t base, uintptr_t routine, enum mw_site_kind kind, unsigned flags,
                        const char *name);
/* The nameless site that mw_site_derive has made from `base`, or 0. */
uint32_t mw_site_derived(uint32_t base, enum mw_site_kind kind);

uint32_t mw_sites_count(void);
/* Returns the site's text. One that is still being added has no frames. */
const char *mw_site_describe(uint32_t site, struct mw_site_record *record);
bool mw_site_passes_through(uint32_t site, uintptr_t start, uintptr_t end);
/* Keeps sites in unloaded code from being found for whatever is loaded there next. */
void mw_sites_forget(uintptr_t start, uintptr_t end);

#endif
