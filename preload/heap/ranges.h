/* Mappings and stacks: ranges that can be split, overlaid and moved. Call with signals blocked. */
#ifndef MW_HEAP_RANGES_H
#define MW_HEAP_RANGES_H

#include "heap/graves.h"

struct mw_range {
    uintptr_t start, end;
    /* The whole object, which keeps its place when parts of it go. A file's starts where offset 0 would be.
     */
    struct mw_block object;
    uint64_t segment; /* 0 unless it is shared memory */
};

/* Replaces whatever lay there. */
void mw_ranges_add(const struct mw_range *range);
/* What is removed goes to `graves`, if given. */
void mw_ranges_remove(uintptr_t start, uintptr_t end, struct mw_graves *graves);
bool mw_ranges_find(uintptr_t address, struct mw_range *out);
/* In a forked child: repeats the shared ranges in its process file. */
void mw_ranges_after_fork(void);

#endif
