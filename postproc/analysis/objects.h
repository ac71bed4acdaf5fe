/* Merges call paths into objects, and gives each its name and id. docs/report.md has the rules. */
#ifndef MW_OBJECTS_H
#define MW_OBJECTS_H

#include "analysis/profile.h"
#include "analysis/segments.h"

struct mw_objects {
    struct mw_profile *profile;
    struct mw_object **of_site; /* by the site's index */
    GHashTable *of_global;
};

/* Adds an object to the profile for each call path. */
void mw_objects_init(struct mw_objects *objects, struct mw_profile *profile,
                     const struct mw_segments *segments);

/* Adds the object on first use. */
struct mw_object *mw_objects_of_global(struct mw_objects *objects, const struct mw_global *global);

/* Call once all samples are in. The objects stay with the profile. */
void mw_objects_finish(struct mw_objects *objects);

/* Whether a runtime library made the allocation for itself, beneath some call of the program's. */
bool mw_path_is_runtimes(const GPtrArray *stack);

void mw_object_free(void *object);

#endif
