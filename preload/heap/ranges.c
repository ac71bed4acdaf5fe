#include "heap/ranges.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/memory.h"
#include "output/journal.h"
#include "unwind/totals.h"

#include <string.h>

/* Twice the kernel's default limit on mappings. Ranges past it go unattributed. */
#define MAX_RANGES 131072

/* Highest first, because the kernel hands out addresses downwards and so most additions append. */
static struct mw_range *ranges;
static size_t count;
static struct mw_lock lock;

/* The first range that starts below `address`. */
static size_t first_below(uintptr_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void record_sharing(const struct mw_range *range, uint64_t segment)
{
    struct mw_mapping_record record = {
        mw_now_ns(), range->start,      range->end - range->start, range->start - range->object.start,
        segment,     range->object.site
    };
    mw_totals_want(range->object.site);
    MW_JOURNAL_ADD(MW_RECORD_MAPPING, record, nullptr);
}

static void bury(struct mw_range range, uintptr_t start, uintptr_t end, struct mw_graves *graves)
{
    range.start = range.start > start ? range.start : start;
    range.end = range.end < end ? range.end : end;
    if (range.segment)
        record_sharing(&range, 0);
    /* A grave is a whole block, and part of a mapping would give its samples false offsets. */
    if (graves && range.start == range.object.start) {
        if (range.end - range.start < range.object.bytes)
            range.object.bytes = range.end - range.start;
        mw_graves_add(graves, range.object, mw_stamp_now());
    }
}

static void replace(uintptr_t start, uintptr_t end, const struct mw_range *added, struct mw_graves *graves)
{
    size_t first = first_below(end), last = first, pieces = 0;
    for (; last < count && ranges[last].end > start; last++)
        bury(ranges[last], start, end, graves);
    struct mw_range kept[3];
    if (last > first && ranges[first].end > end) {
        kept[pieces] = ranges[first];
        kept[pieces++].start = end;
    }
    if (added)
        kept[pieces++] = *added;
    if (last > first && ranges[last - 1].start < start) {
        kept[pieces] = ranges[last - 1];
        kept[pieces++].end = start;
    }
    if (count - (last - first) + pieces > MAX_RANGES)
        pieces = 0;
    memmove(ranges + first + pieces, ranges + last, (count - last) * sizeof(*ranges));
    memcpy(ranges + first, kept, pieces * sizeof(*ranges));
    count = count - (last - first) + pieces;
}

void mw_ranges_add(const struct mw_range *range)
{
    mw_lock(&lock);
    if (!ranges)
        ranges = mw_map(MAX_RANGES * sizeof(*ranges));
    if (ranges && range->start < range->end) {
        replace(range->start, range->end, range, nullptr);
        if (range->segment)
            record_sharing(range, range->segment);
    }
    mw_unlock(&lock);
}

void mw_ranges_remove(uintptr_t start, uintptr_t end, struct mw_graves *graves)
{
    mw_lock(&lock);
    if (count && start < end)
        replace(start, end, nullptr, graves);
    mw_unlock(&lock);
}

bool mw_ranges_find(uintptr_t address, struct mw_range *out)
{
    mw_lock(&lock);
    size_t index = first_below(address + 1);
    bool found = index < count && address < ranges[index].end;
    if (found)
        *out = ranges[index];
    mw_unlock(&lock);
    return found;
}

/* A fork in the middle of a change leaves some ranges twice, and one perhaps torn. */
static void drop_disordered(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].start < ranges[i].end && (!kept || ranges[i].end <= ranges[kept - 1].start))
            ranges[kept++] = ranges[i];
    count = kept;
}

void mw_ranges_after_fork(void)
{
    if (mw_lock_reset(&lock))
        drop_disordered();
    for (size_t i = 0; i < count; i++)
        if (ranges[i].segment)
            record_sharing(&ranges[i], ranges[i].segment);
}
