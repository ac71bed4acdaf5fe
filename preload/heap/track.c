#include "heap/track.h"

#include "runtime/process.h"

struct mw_heap mw_heap;

void mw_track_add_allocated(struct mw_thread *self, void *start, uint64_t bytes, const uintptr_t *frame)
{
    uint32_t site = mw_trail_site(&self->trails, frame, bytes <= MW_SMALL_BYTES);
    if (!site)
        site = mw_path_sought(self, frame, bytes <= MW_SMALL_BYTES);
    mw_track_count(self, site, 1, (int64_t)bytes);
    mw_track_add(self, mw_heap.blocks, start, bytes, site);
}

bool mw_track_remove_large(struct mw_thread *self, struct mw_blocks *blocks, uintptr_t start,
                           struct mw_block *out)
{
    struct mw_block block;
    if (!mw_blocks_cover(start) || !mw_large_remove(&blocks->large, start, &block))
        return false;
    if (out)
        *out = block;
    if (!mw_heap.stamped)
        return true;
    mw_track_bury(self, block);
    if (mw_has_own_mapping(start, block.bytes))
        mw_track_pages_leaving(self);
    if (block.bytes >= MW_MAPPED_BLOCK_BYTES)
        mw_placed_release(self, (void *)start);
    return true;
}

void mw_track_drop(const void *start)
{
    struct mw_block block;
    mw_blocks_remove(mw_heap.blocks, (uintptr_t)start, &block);
}

static void settle_all(struct mw_thread *, void *)
{
    mw_threads_settle_all();
}

void mw_track_pages_leaving(struct mw_thread *self)
{
    if (mw_process.flags & MW_PROCESS_PAGE_NODES)
        mw_aside(self, settle_all, nullptr);
}

static void write_touch(struct mw_thread *self, void *argument)
{
    struct mw_touch_record *touch = argument;
    unsigned cpu = 0;
    mw_syscall(SYS_getcpu, &cpu, 0, 0);
    touch->cpu = cpu;
    touch->bytes = MW_PAGE_UP(touch->start + touch->bytes) - MW_PAGE_DOWN(touch->start);
    touch->start = MW_PAGE_DOWN(touch->start);
    touch->caller = MW_PAGE_DOWN(touch->caller);
    mw_thread_add(self, MW_RECORD_TOUCH, touch, MW_FIELDS(*touch));
}

void mw_track_touched(struct mw_thread *self, struct mw_touch_record touch)
{
    if (mw_process.flags & MW_PROCESS_TOUCHES)
        mw_aside(self, write_touch, &touch);
}
