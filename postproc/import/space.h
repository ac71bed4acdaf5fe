/*
 * A process's address space, as perf's mapping records show it. They never announce an unmapping, so a
 * range keeps its owner until another mapping covers it. Neighbouring anonymous mappings arrive merged.
 */
#ifndef MW_SPACE_H
#define MW_SPACE_H

#include "import/layout.h"

struct mw_mmap {
    uint64_t time_ns, start, end, file_offset;
    const char *path;
    bool shared;
    const struct mw_layout *layout; /* for an executable mapping of a file; else nullptr */
};

/* What an import has in place of an allocation site. A forked process shares those that it inherits. */
struct mw_region {
    enum mw_site_kind kind;
    uint64_t flags, time_ns, bytes;
    char *text;
};

struct mw_space_module {
    struct mw_module_record record;
    const struct mw_layout *layout;
    uint64_t code_start, unloaded_ns;
};

struct mw_space;

/* `regions` owns the regions made, which mw_region_free frees. `parent` may be nullptr. */
struct mw_space *mw_space_new(GPtrArray *regions, const struct mw_space *parent);
void mw_space_free(struct mw_space *space);
void mw_region_free(void *region);

void mw_space_map(struct mw_space *space, const struct mw_mmap *mmap);

/* nullptr where nothing is known to be mapped, and inside a module, whose globals the report names. */
const struct mw_region *mw_space_owner(const struct mw_space *space, uint64_t address, uint64_t *offset);

/* Of struct mw_space_module, in order of loading. */
const GPtrArray *mw_space_modules(const struct mw_space *space);

#endif
