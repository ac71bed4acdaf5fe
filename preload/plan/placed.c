#include "plan/placed.h"

#include "plan/policy.h"

/* A key is a block's start. These never are one. */
#define EMPTY 0
#define BUSY 2
#define OF_MAPPING 1

struct mw_placed mw_placed;

static bool claim(uintptr_t *key, uintptr_t expected)
{
    return __atomic_compare_exchange_n(key, &expected, BUSY, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void stop_passing(uintptr_t start)
{
    uintptr_t limit = MW_LOAD(mw_placed.passed_below);
    while (start < limit && !__atomic_compare_exchange_n(&mw_placed.passed_below, &limit, start, false,
                                                         __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        ;
}

bool mw_placed_add(uintptr_t start, bool is_mapping, struct mw_placed_block block)
{
    uintptr_t key = start | (is_mapping ? OF_MAPPING : 0);
    unsigned set = mw_placed_set(key);
    bool has_room = __atomic_add_fetch(&mw_placed.ranges, block.ranges, __ATOMIC_RELAXED) <= MW_PLAN_RANGES;
    for (unsigned way = 0; way < MW_PLACED_WAYS && has_room; way++) {
        if (!claim(&mw_placed.keys[set][way], EMPTY))
            continue;
        mw_placed.blocks[set][way] = block;
        stop_passing(start);
        __atomic_add_fetch(&mw_placed.counts[set], 1, __ATOMIC_RELAXED);
        /* Release: pairs with claim. */
        MW_STORE(mw_placed.keys[set][way], key);
        return true;
    }
    __atomic_sub_fetch(&mw_placed.ranges, block.ranges, __ATOMIC_RELAXED);
    return false;
}

static void clear_and_record(struct mw_thread *recorder, void *argument)
{
    struct mw_placed_block *block = argument;
    mw_policy_clear(recorder, block->from, block->to);
    block->to = block->from;
}

/* The way must have been claimed. */
static unsigned release(struct mw_thread *recorder, unsigned set, unsigned way)
{
    struct mw_placed_block block = mw_placed.blocks[set][way];
    if (recorder)
        mw_aside(recorder, clear_and_record, &block);
    if (block.from < block.to)
        mw_policy_clear(nullptr, block.from, block.to);
    __atomic_sub_fetch(&mw_placed.ranges, block.ranges, __ATOMIC_RELAXED);
    __atomic_sub_fetch(&mw_placed.counts[set], 1, __ATOMIC_RELAXED);
    MW_STORE(mw_placed.keys[set][way], EMPTY);
    return block.entry;
}

unsigned mw_placed_search(struct mw_thread *recorder, uintptr_t start)
{
    unsigned set = mw_placed_set(start);
    for (unsigned way = 0; way < MW_PLACED_WAYS && start; way++)
        if (MW_LOAD(mw_placed.keys[set][way]) == start && claim(&mw_placed.keys[set][way], start))
            return release(recorder, set, way);
    return 0;
}

void mw_placed_undo(uintptr_t start, bool is_mapping)
{
    mw_placed_search(nullptr, start | (is_mapping ? OF_MAPPING : 0));
}

static void visit_overlap(unsigned set, unsigned way, uintptr_t from, uintptr_t to, bool may_trim)
{
    uintptr_t key = MW_LOAD(mw_placed.keys[set][way]);
    struct mw_placed_block *block = &mw_placed.blocks[set][way];
    if (key == EMPTY || key == BUSY || block->to <= from || to <= block->from ||
        !claim(&mw_placed.keys[set][way], key))
        return;
    bool loses_head = from <= block->from, loses_tail = to >= block->to;
    if (!may_trim || loses_head == loses_tail) {
        release(nullptr, set, way);
        return;
    }
    if (loses_head)
        block->from = to;
    else
        block->to = from;
    MW_STORE(mw_placed.keys[set][way], key);
}

static void visit_range(const void *start, uint64_t bytes, bool may_trim)
{
    if (MW_LIKELY(!MW_LOAD(mw_placed.ranges)))
        return;
    for (unsigned set = 0; set < MW_COUNT(mw_placed.counts); set++)
        for (unsigned way = 0; MW_LOAD(mw_placed.counts[set]) && way < MW_PLACED_WAYS; way++)
            visit_overlap(set, way, (uintptr_t)start, MW_PAGE_UP((uintptr_t)start + bytes), may_trim);
}

void mw_placed_unmapping(const void *start, uint64_t bytes)
{
    visit_range(start, bytes, true);
}

void mw_placed_release_range(const void *start, uint64_t bytes)
{
    visit_range(start, bytes, false);
}
