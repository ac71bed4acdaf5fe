/* Turns one executable mapping into the extent of its whole ELF file, so that the file's globals are found.
 */
#ifndef MW_LAYOUT_H
#define MW_LAYOUT_H

#include "mw_format.h"

#include <glib.h>
#include <sys/stat.h>

static inline uint64_t mw_modified_unix_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec;
}

struct mw_layout;

/*
 * Looks at the file on this machine. It is used only if it has the build id given (which may be nullptr) or,
 * failing one, is no newer than the perf.data file. Never returns nullptr.
 */
struct mw_layout *mw_layout_open(const char *path, const char *build_id, uint64_t recorded_unix_ns);
void mw_layout_free(void *layout);

/* The text of its MODULE record. */
const char *mw_layout_text(const struct mw_layout *layout);

/* Without a usable file, the module is just that mapping. */
struct mw_module_record mw_layout_place(const struct mw_layout *layout, uint64_t start, uint64_t end,
                                        uint64_t file_offset);

#endif
