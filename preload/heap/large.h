/*
 * Live blocks of more than a page. Each class of size has a slot for every stretch of addresses as long as
 * its smallest block, so no two live blocks want the same slot and nothing needs a lock.
 */
#ifndef MW_HEAP_LARGE_H
#define MW_HEAP_LARGE_H

#include "heap/block.h"
#include "heap/sparse.h"

struct mw_large_table {
    void *leaves[2 * MW_PAGE_LEAVES];
    unsigned classes_used; /* a bit for each */
};

void mw_large_add(struct mw_large_table *table, struct mw_block block);
bool mw_large_remove(struct mw_large_table *table, uintptr_t start, struct mw_block *out);
bool mw_large_find(struct mw_large_table *table, uintptr_t address, struct mw_block *out);

#endif
