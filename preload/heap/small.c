#include "heap/small.h"

/* With this many, every offset has a window to itself. */
#define MOST_WINDOWS (MW_PAGE_BYTES / 8)
#define SMALLEST_STRIDE 32

static size_t slots_of(uint64_t link)
{
    return (uint16_t)link + MW_SMALL_WINDOW - 1;
}

static size_t count_blocks(uint64_t link)
{
    size_t count = 0;
    for (; link; link = mw_small_bucket(link)->older_link)
        for (size_t i = 0; i < slots_of(link); i++)
            count += MW_LOAD(mw_small_bucket(link)->slots[i]) != 0;
    return count;
}

/* Heaps grow upwards, so the page below is the best guide to how many blocks this one will hold. */
static size_t first_windows(struct mw_small_table *table, uintptr_t start, uint64_t bytes)
{
    size_t blocks =
        start < MW_PAGE_BYTES ? 0 : count_blocks(mw_small_first_link(table, start - MW_PAGE_BYTES));
    if (!blocks)
        blocks = MW_PAGE_BYTES / (bytes < SMALLEST_STRIDE ? SMALLEST_STRIDE : bytes);
    return blocks < MW_SMALL_WINDOW ? 1 : blocks + blocks / 8;
}

/* A page that was thought to hold few blocks has most likely just a few more. */
static size_t more_windows(uint64_t link)
{
    return slots_of(link) == MW_SMALL_WINDOW && !mw_small_bucket(link)->older_link ? 1 : 2 * slots_of(link);
}

void mw_small_add_bucket(struct mw_small_table *table, struct mw_arena *arena, uintptr_t start,
                         uint64_t entry)
{
    uint64_t *first = mw_sparse_make(table->leaves, start >> MW_PAGE_SHIFT, sizeof(*first));
    if (!first)
        return;
    uint64_t older = MW_LOAD(*first);
    size_t windows =
        older ? more_windows(older) : first_windows(table, start, mw_small_unpack(entry, 0).bytes);
    uint64_t link = windows < MOST_WINDOWS ? windows : MOST_WINDOWS;
    struct mw_small_bucket *bucket = mw_arena_take(arena, sizeof(*bucket) + slots_of(link) * sizeof(entry));
    if (!bucket)
        return;
    link |= (uint64_t)(uintptr_t)bucket << 16;
    *mw_small_window(link, start) = entry;
    /* Release: pairs with mw_small_first_link, so that a reader sees the bucket whole. */
    do
        bucket->older_link = older;
    while (!__atomic_compare_exchange_n(first, &older, link, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
}

/* The nearest start wins, in case a block whose free we missed lies over a live one. */
static bool find_in_page(struct mw_small_table *table, uintptr_t page, uintptr_t address,
                         struct mw_block *out)
{
    bool found = false;
    for (uint64_t link = mw_small_first_link(table, page); link; link = mw_small_bucket(link)->older_link) {
        for (size_t i = 0; i < slots_of(link); i++) {
            uint64_t entry = MW_LOAD(mw_small_bucket(link)->slots[i]);
            struct mw_block block = mw_small_unpack(entry, page);
            if (entry && mw_block_holds(&block, address) && (!found || block.start > out->start)) {
                *out = block;
                found = true;
            }
        }
    }
    return found;
}

bool mw_small_has_been_near(struct mw_small_table *table, uintptr_t address)
{
    return mw_small_first_link(table, address) ||
           (address >= MW_PAGE_BYTES && mw_small_first_link(table, address - MW_PAGE_BYTES));
}

bool mw_small_find(struct mw_small_table *table, uintptr_t address, struct mw_block *out)
{
    uintptr_t page = MW_PAGE_DOWN(address);
    return find_in_page(table, page, address, out) ||
           (page && find_in_page(table, page - MW_PAGE_BYTES, address, out));
}
