#ifndef MW_UNWIND_IMAGE_H
#define MW_UNWIND_IMAGE_H

#include "os/text.h"
#include "unwind/modules.h"

#include <link.h>

/*
 * Reads a module's ELF headers from memory into `module`, and its build id and path into `description`.
 * `entry` is a copy of its link map. False if it is not there, or no longer. One call at a time.
 */
bool mw_image_read(const struct link_map *entry, bool is_program, struct mw_module *module,
                   struct mw_text *description);

#endif
