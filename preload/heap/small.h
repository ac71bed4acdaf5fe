/*
 * Live blocks of up to a page, at one word each. A page has a chain of buckets, and a block's offset picks
 * a window of slots in each. Entries never move and buckets are never freed, so nothing needs a lock or an
 * atomic instruction, and a fork may come at any moment. The price: when two threads take one free slot
 * in the same instant, one block goes untracked. Its samples are then unattributed, never misattributed.
 */
#ifndef MW_HEAP_SMALL_H
#define MW_HEAP_SMALL_H

#include "heap/block.h"
#include "heap/sparse.h"

#define MW_SMALL_WINDOW 8

/* An entry, from bit 0: offset / 8 (9 bits), a one, (bytes - 1) / 8 (9 bits), site, birth. */
#define MW_SMALL_KEY_MASK 0x3ff
#define MW_SMALL_SIZE_SHIFT 10
#define MW_SMALL_SITE_SHIFT 19
#define MW_SMALL_BORN_SHIFT (MW_SMALL_SITE_SHIFT + MW_SITE_BITS)
static_assert(MW_SMALL_BORN_SHIFT + MW_SMALL_STAMP_BITS + 1 == 64, "an entry is one word");

/* A link is a bucket's address << 16 | its number of windows. */
struct mw_small_bucket {
    uint64_t older_link;
    uint64_t slots[];
};

struct mw_small_table {
    void *leaves[MW_PAGE_LEAVES];
};

MW_INLINE struct mw_small_bucket *mw_small_bucket(uint64_t link)
{
    return (struct mw_small_bucket *)(link >> 16);
}

MW_INLINE uint64_t *mw_small_window(uint64_t link, uintptr_t start)
{
    return mw_small_bucket(link)->slots + ((start % MW_PAGE_BYTES * (uint16_t)link) >> MW_PAGE_SHIFT);
}

MW_INLINE uint64_t mw_small_key(uintptr_t start)
{
    return (start % MW_PAGE_BYTES + MW_PAGE_BYTES) / 8;
}

MW_INLINE uint64_t mw_small_first_link(struct mw_small_table *table, uintptr_t address)
{
    uint64_t *link = mw_sparse_find(table->leaves, address >> MW_PAGE_SHIFT, sizeof(*link));
    return link ? MW_LOAD(*link) : 0;
}

MW_INLINE struct mw_block mw_small_unpack(uint64_t entry, uintptr_t page)
{
    return (struct mw_block){ page + entry % 512 * 8, ((entry >> MW_SMALL_SIZE_SHIFT) % 512 + 1) * 8,
                              (int64_t)entry >> MW_SMALL_BORN_SHIFT,
                              (entry >> MW_SMALL_SITE_SHIFT) % MW_MAX_SITES };
}

void mw_small_add_bucket(struct mw_small_table *table, struct mw_arena *arena, uintptr_t start,
                         uint64_t entry);

/* The block has 1 to MW_SMALL_BYTES bytes. */
MW_INLINE void mw_small_add(struct mw_small_table *table, struct mw_arena *arena, struct mw_block block)
{
    uint64_t key = mw_small_key(block.start);
    uint64_t entry = key | (block.bytes - 1) / 8 << MW_SMALL_SIZE_SHIFT |
                     (uint64_t)block.site << MW_SMALL_SITE_SHIFT | block.born << MW_SMALL_BORN_SHIFT;
    for (uint64_t link = mw_small_first_link(table, block.start); MW_LIKELY(link);
         link = mw_small_bucket(link)->older_link) {
        uint64_t *slot = mw_small_window(link, block.start);
        for (const uint64_t *end = slot + MW_SMALL_WINDOW; slot < end; slot++) {
            uint64_t held = MW_LOAD(*slot);
            if (MW_LIKELY(!held) || (held & MW_SMALL_KEY_MASK) == key) { /* the latter: a free we missed */
                MW_STORE(*slot, entry);
                return;
            }
        }
    }
    mw_small_add_bucket(table, arena, block.start, entry);
}

/* Returns the entry that was there, or 0. */
MW_INLINE uint64_t mw_small_remove(struct mw_small_table *table, uintptr_t start)
{
    uint64_t key = mw_small_key(start);
    for (uint64_t link = mw_small_first_link(table, start); MW_LIKELY(link);
         link = mw_small_bucket(link)->older_link) {
        uint64_t *slot = mw_small_window(link, start);
        for (const uint64_t *end = slot + MW_SMALL_WINDOW; slot < end; slot++) {
            uint64_t held = MW_LOAD(*slot);
            if (MW_LIKELY((held & MW_SMALL_KEY_MASK) == key)) {
                MW_STORE(*slot, 0);
                return held;
            }
        }
    }
    return 0;
}

/* Whether a block has ever begun near enough to hold the address. */
bool mw_small_has_been_near(struct mw_small_table *table, uintptr_t address);
bool mw_small_find(struct mw_small_table *table, uintptr_t address, struct mw_block *out);

#endif
