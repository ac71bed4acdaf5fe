/*
 * The fast path: what a wrapper does before and after the real allocator.
 *
 * No allocation is logged. A thread settles its own samples before it frees or allocates, so with one
 * thread the table is always the one that a sample saw. With more, blocks get birth stamps and leave graves,
 * as far as epochs.h allows.
 */
#ifndef MW_HEAP_TRACK_H
#define MW_HEAP_TRACK_H

#include "heap/blocks.h"
#include "plan/plan.h"
#include "runtime/process.h"
#include "runtime/thread.h"
#include "unwind/paths.h"

/* Clock readings this close together, this many times running, make a storm, in which few frees read it. */
#define MW_STORM_GAP_STAMPS 4
#define MW_STORM_LENGTH 64
#define MW_STORM_FREES 16
/* From this size glibc may map and unmap a block by itself. */
#define MW_MAPPED_BLOCK_BYTES (128u << 10)

struct mw_heap {
    struct mw_blocks *blocks, *pool_blocks;
    bool stamped; /* samples can be settled after another thread's free, or arrive late */
};

extern MW_HIDDEN struct mw_heap mw_heap;

/* Such a block lies just past glibc's header. Freeing it unmaps it, and realloc moves its pages untouched. */
MW_INLINE bool mw_has_own_mapping(uintptr_t start, uint64_t bytes)
{
    return bytes >= MW_MAPPED_BLOCK_BYTES && start % MW_PAGE_BYTES == 2 * sizeof(size_t);
}

/* Before pages leave the process: settles every sample whose node could not be asked for afterwards. */
void mw_track_pages_leaving(struct mw_thread *self);
/* Records pages that were placed, or may have been, without a fault that we could see. Sets the CPU. */
void mw_track_touched(struct mw_thread *self, struct mw_touch_record touch);

MW_INLINE uint64_t mw_track_read_clock(struct mw_thread *self)
{
    uint64_t now = mw_stamp_now();
    self->storm = now - self->last_stamp <= MW_STORM_GAP_STAMPS ? self->storm + 1 : 0;
    return self->last_stamp = now;
}

MW_INLINE uint64_t mw_track_birth(struct mw_thread *self, uint64_t bytes)
{
    if (MW_UNLIKELY(bytes > MW_SMALL_BYTES))
        return mw_track_read_clock(self);
    if (!mw_heap.stamped)
        return 0;
    return mw_epochs_take_reading(&self->epochs) ? mw_track_read_clock(self) % (1u << MW_SMALL_STAMP_BITS)
                                                 : MW_LOAD(self->epochs.rough_birth);
}

MW_INLINE void mw_track_add(struct mw_thread *self, struct mw_blocks *blocks, const void *start,
                            uint64_t bytes, uint32_t site)
{
    struct mw_block block = { (uintptr_t)start, bytes, mw_track_birth(self, bytes), site };
    mw_blocks_add(blocks, &self->arena, block);
    if (MW_UNLIKELY(bytes >= MW_MAPPED_BLOCK_BYTES))
        mw_plan_recorded(self, start, bytes, site);
}

MW_INLINE void mw_track_count(struct mw_thread *self, uint32_t site, int64_t allocations, int64_t bytes)
{
    self->totals[site].allocations += allocations;
    self->totals[site].bytes += bytes;
}

MW_INLINE void mw_track_bury(struct mw_thread *self, struct mw_block block)
{
    /* The clock costs as much as all the rest, and in a storm a recent reading is as good. */
    if (self->storm < MW_STORM_LENGTH || block.bytes > MW_SMALL_BYTES ||
        self->graves[0].count % MW_STORM_FREES == 0)
        mw_track_read_clock(self);
    mw_graves_add(&self->graves[block.bytes > MW_SMALL_BYTES], block, self->last_stamp);
}

/* Returns its entry, or 0 if the table has no such small block. */
MW_INLINE uint64_t mw_track_remove_small(struct mw_thread *self, struct mw_blocks *blocks, uintptr_t start)
{
    uint64_t entry = MW_LIKELY(mw_blocks_cover(start)) ? mw_small_remove(&blocks->small, start) : 0;
    if (mw_heap.stamped && entry && mw_epochs_take_reading(&self->epochs))
        mw_track_bury(self, mw_small_unpack(entry, MW_PAGE_DOWN(start)));
    return entry;
}

bool mw_track_remove_large(struct mw_thread *self, struct mw_blocks *blocks, uintptr_t start,
                           struct mw_block *out);

/* `out` may be nullptr. */
MW_INLINE bool mw_track_remove(struct mw_thread *self, struct mw_blocks *blocks, const void *start,
                               struct mw_block *out)
{
    uint64_t entry = mw_track_remove_small(self, blocks, (uintptr_t)start);
    if (MW_UNLIKELY(!entry))
        return mw_track_remove_large(self, blocks, (uintptr_t)start, out);
    if (out)
        *out = mw_small_unpack(entry, MW_PAGE_DOWN(start));
    return true;
}

/* Returns the thread, now marked as inside the allocator, or nullptr if the call must simply be passed on. */
MW_INLINE struct mw_thread *mw_track_enter(void)
{
    struct mw_thread *self = mw_thread_ready();
    if (MW_UNLIKELY(!self))
        return nullptr;
    mw_thread_settle_own(self);
    MW_STORE(self->state, MW_THREAD_IN_ALLOCATOR);
    return self;
}

MW_INLINE void mw_track_leave(struct mw_thread *self)
{
    mw_thread_settle_own(self);
    MW_STORE(self->state, MW_THREAD_READY);
}

/* For a block of any size, where mw_track_allocated has only the small ones in line. */
void mw_track_add_allocated(struct mw_thread *self, void *start, uint64_t bytes, const uintptr_t *frame);

/* Ends a call that mw_track_enter began. `frame` is the wrapper's MW_FRAME. Returns `start`. */
MW_INLINE void *mw_track_allocated(struct mw_thread *self, void *start, uint64_t bytes,
                                   const uintptr_t *frame)
{
    if (MW_LIKELY(bytes - 1 < MW_SMALL_BYTES && mw_blocks_cover((uintptr_t)start - 1))) {
        uint32_t site = mw_trail_site(&self->trails, frame, true);
        if (MW_UNLIKELY(!site))
            site = mw_path_sought(self, frame, true);
        mw_track_count(self, site, 1, (int64_t)bytes);
        mw_small_add(&mw_heap.blocks->small, &self->arena,
                     (struct mw_block){ (uintptr_t)start, bytes, mw_track_birth(self, bytes), site });
    } else if (start) {
        mw_track_add_allocated(self, start, bytes, frame);
    }
    mw_track_leave(self);
    return start;
}

void mw_track_drop(const void *start);

/* For a free that mw_track_enter turned away: the block must still leave the tables. */
MW_INLINE void mw_track_forget(const void *start)
{
    mw_placed_release(nullptr, start);
    if (MW_UNLIKELY(mw_process.phase == MW_RECORDING))
        mw_track_drop(start);
}

/* Keeps the compiler from turning the call before it into a jump, which would take MW_FRAME away. */
#define MW_KEEP_FRAME() __asm__ volatile("")

/* The whole body of a wrapper that allocates. */
#define MW_RETURN_TRACKED(call, bytes)                                                                       \
    do {                                                                                                     \
        struct mw_thread *self = mw_track_enter();                                                           \
        if (MW_UNLIKELY(!self) && !mw_plan_wants(bytes))                                                     \
            return call;                                                                                     \
        void *start = MW_LIKELY(self) ? mw_track_allocated(self, call, bytes, MW_FRAME)                      \
                                      : mw_plan_allocated(call, bytes, MW_FRAME);                            \
        MW_KEEP_FRAME();                                                                                     \
        return start;                                                                                        \
    } while (0)

/* The block leaves the table first, because another thread may be given its address at once. */
#define MW_FREE_TRACKED(call, start)                                                                         \
    do {                                                                                                     \
        struct mw_thread *self = mw_track_enter();                                                           \
        if (MW_UNLIKELY(!self)) {                                                                            \
            mw_track_forget(start);                                                                          \
            call;                                                                                            \
            break;                                                                                           \
        }                                                                                                    \
        mw_track_remove(self, mw_heap.blocks, start, nullptr);                                               \
        call;                                                                                                \
        mw_track_leave(self);                                                                                \
    } while (0)

#endif
