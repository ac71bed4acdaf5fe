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
    const struct mw_thread *sampled;
    bool late;     /* the address has changed hands since, or may have */
    bool in_doubt; /* of a rough birth */
    struct mw_block block;
};

static bool was_born(struct search *search)
{
    if (!mw_block_is_rough(&search->block))
        return !mw_block_born_after(&search->block, search->stamp, mw_stamp_now());
    /* The sampled thread settles before it allocates. A state that is not in use was the forking parent's. */
    unsigned index = mw_epochs_index(search->block.born);
    if (index == search->sampled->index || index >= mw_threads_count() ||
        mw_epochs_latest(&mw_threads_at(index)->epochs, search->block.born) < search->stamp)
        return true;
    search->in_doubt = true;
    return false;
}

static bool was_there(struct search *search)
{
    if (!mw_heap.stamped || was_born(search))
        return true;
    search->late = true;
    return false;
}

static bool in_blocks(struct search *search, struct mw_blocks *blocks)
{
    return blocks && mw_blocks_find(blocks, search->address, &search->block) && was_there(search);
}

static bool in_graves_of(struct search *search, struct mw_graves *graves)
{
    uint64_t number = MW_LOAD(graves->count);
    while (mw_graves_find(graves, search->address, search->stamp, &number, &search->block))
        if (was_born(search))
            return true;
    return false;
}

static bool in_graves(struct search *search)
{
    for (unsigned i = 0; mw_heap.stamped && i < mw_threads_count(); i++) {
        struct mw_graves *graves = mw_threads_at(i)->graves;
        if (in_graves_of(search, &graves[0]) || in_graves_of(search, &graves[1]))
            return search->late = true;
    }
    return false;
}

/* For an address that no block holds: whether another thread may have freed one there and left no grave. */
static bool may_lack_grave(const struct search *search)
{
    if (!mw_heap.stamped || !mw_blocks_cover(search->address) ||
        !mw_small_has_been_near(&mw_heap.blocks->small, search->address))
        return false;
    for (unsigned i = 0; i < mw_threads_count(); i++)
        if (i != search->sampled->index && mw_epochs_spared_since(&mw_threads_at(i)->epochs, search->stamp))
            return true;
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

void mw_owner_find(struct mw_sample_record *sample, const struct mw_thread *sampled,
                   const struct mw_clock *clock)
{
    struct search search = { .address = sample->address,
                             .stamp = mw_clock_ticks_at(clock, sample->time_ns) >> MW_STAMP_SHIFT,
                             .sampled = sampled };
    bool found = find(&search);
    bool missed =
        (!found || search.block.site == MW_ALLOCATOR_SITE) && (search.in_doubt || may_lack_grave(&search));
    mw_epochs_count_sample(missed);
    found &= !missed;
    if (found && (sample->flags & MW_SAMPLE_HARDWARE)) {
        search.stamp -= SKID_STAMPS;
        found = was_there(&search);
    }
    /* A replayed address comes from memory read just now, so only an owner that lasted can have it. */
    if (search.late && (sample->flags & MW_SAMPLE_REPLAYED)) {
        sample->address = 0;
        sample->flags |= MW_SAMPLE_UNRESOLVED;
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
