#include "heap/owner.h"

#include "heap/ranges.h"
#include "heap/track.h"
#include "unwind/modules.h"

/*
 * A hardware sample is dated by an interrupt up to a few microseconds after the access. A block born in
 * between may have replaced the one that was accessed.
 */
#define SKID_STAMPS 12

struct search {
    uintptr_t address;
    uint64_t stamp;
    bool late; /* the address has changed hands since */
    struct mw_block block;
};

static bool was_there(struct search *search)
{
    if (!mw_heap.stamped || !mw_block_born_after(&search->block, search->stamp, mw_stamp_now()))
        return true;
    search->late = true;
    return false;
}

static bool in_blocks(struct search *search, struct mw_blocks *blocks)
{
    return blocks && mw_blocks_find(blocks, search->address, &search->block) && was_there(search);
}

static bool in_graves(struct search *search)
{
    for (unsigned i = 0; mw_heap.stamped && i < mw_threads_count(); i++) {
        struct mw_graves *graves = mw_threads_at(i)->graves;
        if (mw_graves_find(&graves[0], search->address, search->stamp, &search->block) ||
            mw_graves_find(&graves[1], search->address, search->stamp, &search->block))
            return search->late = true;
    }
    return false;
}

/* Inner things first: a pool lies in a block or mapping, and a block in the allocator's arena. */
static bool find(struct search *search)
{
    struct mw_blocks *pool_blocks = MW_LOAD(mw_heap.pool_blocks);
    if (in_blocks(search, pool_blocks) || (pool_blocks && in_graves(search)) ||
        in_blocks(search, mw_heap.blocks))
        return true;
    struct mw_range range;
    if (!mw_ranges_find(search->address, &range))
        return !mw_module_at(search->address) && in_graves(search);
    bool arena = range.object.site == MW_ALLOCATOR_SITE;
    search->block = range.object;
    if (!arena && was_there(search))
        return true;
    if (in_graves(search))
        return true;
    search->block = range.object;
    return arena && !search->late && was_there(search);
}

void mw_owner_find(struct mw_sample_record *sample, const struct mw_clock *clock)
{
    struct search search = { .address = sample->address,
                             .stamp = mw_clock_ticks_at(clock, sample->time_ns) >> MW_STAMP_SHIFT };
    bool found = find(&search);
    if (found && (sample->flags & MW_SAMPLE_HARDWARE)) {
        search.stamp -= SKID_STAMPS;
        found = was_there(&search);
    }
    /* A replayed address comes from memory read just now, so only an owner that lasted can have it. */
    if (search.late && (sample->flags & MW_SAMPLE_REPLAYED)) {
        sample->address = 0;
        return;
    }
    if (search.late && (!found || search.block.bytes >= MW_MAPPED_BLOCK_BYTES))
        sample->flags |= MW_SAMPLE_LATE;
    if (!found)
        return;
    sample->site = search.block.site;
    sample->offset = sample->address - search.block.start;
    sample->block_bytes = search.block.bytes;
    if (search.block.bytes > MW_SMALL_BYTES && search.block.born)
        sample->born_us = mw_clock_ns_at(clock, search.block.born << MW_STAMP_SHIFT) / 1000;
}
