/*
 * The malloc family. The host gets the real allocator's pointer and errno. Nothing here allocates, locks,
 * calls the loader or is a cancellation point, and every wrapper works before any constructor has run.
 */
#include "heap/track.h"
#include "hooks/next.h"
#include "runtime/process.h"

#include <malloc.h>
#include <stdlib.h>

MW_NEXT_ENTRY(posix_memalign);
MW_NEXT_ENTRY(aligned_alloc);
MW_NEXT_ENTRY(memalign);
MW_NEXT_ENTRY(valloc);
MW_NEXT_ENTRY(pvalloc);
MW_NEXT_ENTRY(free_sized);
MW_NEXT_ENTRY(free_aligned_sized);

static __attribute__((noinline)) void *watch_malloc(size_t bytes)
{
    MW_RETURN_TRACKED(mw_next.malloc(bytes), bytes);
}

/* This and free build no frame, so a process that only applies a plan pays a few instructions. */
MW_EXPORT void *malloc(size_t bytes)
{
    if (MW_LIKELY(bytes < mw_plan_state.passed_below))
        return mw_next.malloc(bytes);
    return watch_malloc(bytes);
}

MW_EXPORT void *calloc(size_t count, size_t size)
{
    MW_RETURN_TRACKED(mw_next.calloc(count, size), count * size);
}

MW_EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    MW_RETURN_TRACKED(MW_NEXT(aligned_alloc)(alignment, bytes), bytes);
}

MW_EXPORT void *memalign(size_t alignment, size_t bytes)
{
    MW_RETURN_TRACKED(MW_NEXT(memalign)(alignment, bytes), bytes);
}

MW_EXPORT void *valloc(size_t bytes)
{
    MW_RETURN_TRACKED(MW_NEXT(valloc)(bytes), bytes);
}

MW_EXPORT void *pvalloc(size_t bytes)
{
    MW_RETURN_TRACKED(MW_NEXT(pvalloc)(bytes), MW_PAGE_UP(bytes));
}

MW_EXPORT int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    struct mw_thread *self = mw_track_enter();
    int err = MW_NEXT(posix_memalign)(out, alignment, bytes);
    if (self)
        mw_track_allocated(self, err ? nullptr : *out, bytes, MW_FRAME);
    else if (!err && mw_plan_wants(bytes))
        mw_plan_allocated(*out, bytes, MW_FRAME);
    MW_KEEP_FRAME();
    return err;
}

static __attribute__((noinline)) void watch_free(void *block)
{
    MW_FREE_TRACKED(mw_next.free(block), block);
}

MW_EXPORT void free(void *block)
{
    if (MW_LIKELY((uintptr_t)block < mw_placed.passed_below))
        return mw_next.free(block);
    if (MW_UNLIKELY(!block || mw_in_own_heap(block)))
        return;
    if (MW_LIKELY(mw_process.phase == MW_RECORDING) || mw_placed_may_hold(block))
        return watch_free(block);
    mw_next.free(block);
}

/* C23's sized frees, which this libc may lack while the allocator has them. */
MW_EXPORT void free_sized(void *block, size_t bytes)
{
    void (*next)(void *, size_t) = MW_NEXT_AS(typeof(next), free_sized);
    if (next && !mw_in_own_heap(block))
        MW_FREE_TRACKED(next(block, bytes), block);
    else
        free(block);
}

MW_EXPORT void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    void (*next)(void *, size_t, size_t) = MW_NEXT_AS(typeof(next), free_aligned_sized);
    if (next)
        MW_FREE_TRACKED(next(block, alignment, bytes), block);
    else
        free(block);
}

static MW_COLD void record_move(struct mw_thread *self, const struct mw_block *old, uintptr_t start,
                                size_t bytes, uint64_t ticks)
{
    struct mw_clock clock = mw_clock_take();
    mw_track_touched(self, (struct mw_touch_record){ .time_ns = mw_clock_ns_at(&clock, ticks),
                                                     .start = start,
                                                     .caller = old->start,
                                                     .bytes = MW_MIN(bytes, old->bytes),
                                                     .kind = MW_TOUCH_MOVED });
}

/* A block keeps the site that first allocated it, and adds what it grows by to that site's bytes. */
static void *resize(struct mw_thread *self, const struct mw_block *old, void *block, size_t bytes)
{
    uint64_t before_ticks = mw_has_own_mapping(old->start, old->bytes) ? mw_arch_ticks() : 0;
    void *resized = mw_next.realloc(block, bytes);
    uintptr_t start = (uintptr_t)resized;
    if (!resized && bytes) {
        mw_blocks_add(mw_heap.blocks, &self->arena, *old);
    } else if (resized) {
        mw_track_count(self, old->site, 0, bytes > old->bytes ? (int64_t)(bytes - old->bytes) : 0);
        mw_track_add(self, mw_heap.blocks, resized, bytes, old->site);
        if (before_ticks && start != old->start && mw_has_own_mapping(start, bytes))
            record_move(self, old, start, bytes, before_ticks);
    }
    mw_track_leave(self);
    return resized;
}

/* This also serves reallocarray, which libc builds on whichever realloc comes first. */
MW_EXPORT void *realloc(void *block, size_t bytes)
{
    if (MW_UNLIKELY(mw_in_own_heap(block)))
        return mw_own_heap_realloc(block, bytes);
    struct mw_thread *self = mw_track_enter();
    struct mw_block old;
    if (MW_UNLIKELY(!self)) {
        unsigned entry = mw_placed_release(nullptr, block);
        mw_track_forget(block);
        if (!mw_plan_wants(bytes))
            return mw_next.realloc(block, bytes);
        void *placed = mw_plan_resized(mw_next.realloc(block, bytes), bytes, MW_FRAME, entry);
        MW_KEEP_FRAME();
        return placed;
    }
    if (block && mw_track_remove(self, mw_heap.blocks, block, &old))
        return resize(self, &old, block, bytes);
    void *resized = mw_track_allocated(self, mw_next.realloc(block, bytes), bytes, MW_FRAME);
    MW_KEEP_FRAME();
    return resized;
}
