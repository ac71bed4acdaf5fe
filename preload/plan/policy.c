#include "plan/policy.h"

#include "plan/entries.h"

#include <linux/mempolicy.h>

#define PAGES_AT_ONCE 4096

struct request {
    struct mw_thread *recorder;
    uintptr_t start;
    uint64_t bytes;
};

/* Asking to move pages stops every CPU for a moment, even if there are none. */
static bool has_pages(uintptr_t from, uintptr_t to)
{
    unsigned char present[PAGES_AT_ONCE];
    for (size_t pages; from < to; from += pages * MW_PAGE_BYTES) {
        pages = (to - from) / MW_PAGE_BYTES < PAGES_AT_ONCE ? (to - from) / MW_PAGE_BYTES : PAGES_AT_ONCE;
        memset(present, 1, pages);
        mw_syscall(SYS_mincore, from, pages * MW_PAGE_BYTES, present);
        for (size_t i = 0; i < pages; i++)
            if (present[i] & 1)
                return true;
    }
    return false;
}

static int set_policy(struct mw_thread *recorder, struct mw_policy_record *record)
{
    int err = (int)mw_syscall(SYS_mbind, record->start, record->bytes, record->mode, record->nodes,
                              MW_PLAN_NODE_IDS + 1, record->flags);
    record->time_ns = mw_now_ns();
    if (!err && recorder)
        mw_thread_add(recorder, MW_RECORD_POLICY, record, MW_FIELDS(*record));
    return err;
}

void mw_policy_clear(struct mw_thread *recorder, uintptr_t from, uintptr_t to)
{
    set_policy(recorder,
               &(struct mw_policy_record){ .start = from, .bytes = to - from, .mode = MPOL_DEFAULT });
}

/* The nearest page boundary to an offset, but none outside the block. */
static uintptr_t boundary(const struct request *request, uint64_t offset)
{
    uintptr_t first = MW_PAGE_UP(request->start), last = MW_PAGE_DOWN(request->start + request->bytes);
    uintptr_t nearest = MW_PAGE_DOWN(request->start + offset + MW_PAGE_BYTES / 2);
    return nearest < first ? first : nearest > last ? last : nearest;
}

static int cover(const struct request *request, uint64_t from_offset, uint64_t to_offset, unsigned mode,
                 const struct mw_plan_part *parts, unsigned count)
{
    uintptr_t from = boundary(request, from_offset), to = boundary(request, to_offset);
    if (from >= to)
        return 0;
    struct mw_policy_record record = {
        .start = from, .bytes = to - from, .mode = mode, .flags = has_pages(from, to) ? MPOL_MF_MOVE : 0
    };
    for (unsigned i = 0; i < count; i++)
        record.nodes[parts[i].node / 64] |= (uint64_t)1 << parts[i].node % 64;
    if (mode == MPOL_INTERLEAVE && !count)
        memcpy(record.nodes, mw_plan_nodes, sizeof(record.nodes));
    return set_policy(request->recorder, &record);
}

/* Preferred, not bound: when a node is full the program must go on as it would have without us. */
static int prefer(const struct request *request, uint64_t from_offset, uint64_t to_offset,
                  const struct mw_plan_part *part)
{
    return cover(request, from_offset, to_offset, MPOL_PREFERRED, part, 1);
}

static int cover_blocks(const struct request *request, const struct mw_plan_object *object)
{
    uint64_t total = 0, sum = 0, from = 0;
    int err = 0;
    for (unsigned i = 0; i < object->part_count; i++)
        total += object->parts[i].weight;
    for (unsigned i = 0; i < object->part_count && !err; i++) {
        sum += object->parts[i].weight;
        uint64_t to = request->bytes / total * sum + request->bytes % total * sum / total;
        err = prefer(request, from, to, &object->parts[i]);
        from = to;
    }
    return err;
}

static int cover_turns(const struct request *request, const struct mw_plan_object *object)
{
    int err = 0;
    for (uint64_t turn = 0; turn * object->turn_bytes < request->bytes && !err; turn++)
        err = prefer(request, turn * object->turn_bytes, (turn + 1) * object->turn_bytes,
                     &object->parts[turn % object->part_count]);
    return err;
}

uint64_t mw_policy_ranges(const struct mw_plan_object *object, uint64_t bytes)
{
    if (object->policy == MW_PLACE_CYCLIC)
        return bytes / object->turn_bytes + 2;
    return object->policy == MW_PLACE_BLOCKS ? object->part_count + 1 : 2;
}

int mw_policy_apply(struct mw_thread *recorder, const struct mw_plan_object *object, uintptr_t start,
                    uint64_t bytes, unsigned turn)
{
    struct request request = { recorder, start, bytes };
    switch (object->policy) {
    case MW_PLACE_INTERLEAVE:
        return cover(&request, 0, bytes, MPOL_INTERLEAVE, object->parts, object->part_count);
    case MW_PLACE_BIND:
        return cover(&request, 0, bytes, MPOL_BIND, object->parts, object->part_count);
    case MW_PLACE_LOCAL:
        return cover(&request, 0, bytes, MPOL_LOCAL, nullptr, 0);
    case MW_PLACE_BLOCKS:
        return cover_blocks(&request, object);
    case MW_PLACE_CYCLIC:
        return cover_turns(&request, object);
    case MW_PLACE_EACH:
        return prefer(&request, 0, bytes, &object->parts[turn % object->part_count]);
    default:
        return 0;
    }
}
