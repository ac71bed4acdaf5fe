/* Chooses the frame that an object is named for. Private to analysis/objects.c. */
#ifndef MW_NAMING_H
#define MW_NAMING_H

#include "analysis/profile.h"

/* The highest origin among the frames. */
enum mw_origin mw_path_origin(const GPtrArray *stack);

/* Sets each object's site and name. */
void mw_name_objects(GPtrArray *objects, struct mw_symbols *symbols);

/* Sets `via` for sampled objects that share a name. They must still be in the order that they were made in.
 */
void mw_tell_namesakes_apart(GPtrArray *objects);

#endif
