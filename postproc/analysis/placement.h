/* Decides which node holds a sampled page, and why. */
#ifndef MW_PLACEMENT_H
#define MW_PLACEMENT_H

#include "analysis/policies.h"
#include "analysis/profile.h"

struct mw_placer {
    const struct mw_profile *profile;
    struct mw_touches *touches;
    struct mw_policies *policies;
};

void mw_placer_init(struct mw_placer *placer, const struct mw_profile *profile, struct mw_segments *segments);
void mw_placer_clear(struct mw_placer *placer);

/*
 * Fills in the access's nodes, locality, cause, toucher and touch_frame. `site` is NULL for a global or an
 * address without an owner.
 */
void mw_placer_place(const struct mw_placer *placer, const struct mw_seat *seat,
                     const struct mw_sample_record *sample, const struct mw_site *site,
                     const struct mw_window *window, struct mw_access *access);

#endif
