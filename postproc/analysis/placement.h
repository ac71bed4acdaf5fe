/* Decides which node holds a sampled page, and why. */
#ifndef MW_PLACEMENT_H
#define MW_PLACEMENT_H

#include "analysis/policies.h"
#include "analysis/profile.h"

struct mw_placer {
    const struct mw_profile *profile;
    const struct mw_segments *segments;
    struct mw_touches *touches;
    struct mw_policies *policies;
};

void mw_placer_init(struct mw_placer *placer, const struct mw_profile *profile, struct mw_segments *segments);
void mw_placer_clear(struct mw_placer *placer);

/*
 * Takes an access with its cpu_node, born_ns and any measured page_node. Fills in page_node, locality, cause,
 * toucher and touch_frame. `site` is nullptr for a global or an address without an owner.
 */
void mw_placer_place(const struct mw_placer *placer, const struct mw_site *site, struct mw_access *access);

#endif
