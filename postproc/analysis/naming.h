/* Chooses the frame that an object is named for. Private to analysis/objects.c. */
#ifndef MW_NAMING_H
#define MW_NAMING_H

#include "analysis/profile.h"

/* The highest origin among the frames. */
enum mw_origin mw_path_origin(const GPtrArray *stack);

/* Sets each object's site, via and name. */
void mw_name_objects(GPtrArray *objects, struct mw_symbols *symbols);

#endif
