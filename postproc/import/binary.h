/* Turns one executable mapping into the extent of its whole ELF file, so that the file's globals are found.
 */
#ifndef MW_BINARY_H
#define MW_BINARY_H

#include "mw_format.h"

#include <glib.h>

struct mw_binary;

/*
 * Looks at the file on this machine. It is used only if it has the build id given (which may be NULL) or,
 * failing one, is no newer than the perf.data file. Never returns NULL.
 */
struct mw_binary *mw_binary_open(const char *path, const char *build_id, uint64_t recorded_unix_ns);
void mw_binary_free(void *binary);

/* The text of its MODULE record. */
const char *mw_binary_text(const struct mw_binary *binary);

/* Without a usable file, the module is just that mapping. */
struct mw_module_record mw_binary_place(const struct mw_binary *binary, uint64_t start, uint64_t end,
                                        uint64_t file_offset);

#endif
