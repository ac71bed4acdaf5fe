/* What a program asks for through memwatch.h. */
#include "heap/ranges.h"
#include "heap/track.h"
#include "hooks/next.h"
#include "memwatch.h"
#include "output/journal.h"
#include "runtime/process.h"

struct request {
    int number;
    uintptr_t address;
    const char *text;
    uint32_t path, site;
};

static void rename_block(struct mw_thread *self, struct mw_block *block, const char *name)
{
    struct mw_site_record old;
    mw_site_describe(block->site, &old);
    mw_track_count(self, block->site, -1, -(int64_t)block->bytes);
    block->site = mw_site_derive(block->site, 0, old.kind, MW_SITE_NAMED, name);
    mw_track_count(self, block->site, 1, (int64_t)block->bytes);
}

static bool rename_in(struct mw_thread *self, struct mw_blocks *blocks, const struct request *request)
{
    struct mw_block block;
    if (!blocks || !mw_blocks_find(blocks, request->address, &block) ||
        !mw_blocks_remove(blocks, block.start, &block))
        return false;
    rename_block(self, &block, request->text);
    mw_blocks_add(blocks, &self->arena, block);
    return true;
}

static void give_name(struct mw_thread *self, void *argument)
{
    const struct request *request = argument;
    struct mw_range range;
    if (rename_in(self, MW_LOAD(mw_heap.pool_blocks), request) || rename_in(self, mw_heap.blocks, request) ||
        !mw_ranges_find(request->address, &range) || range.object.site == MW_ALLOCATOR_SITE)
        return;
    rename_block(self, &range.object, request->text);
    mw_ranges_add(&range);
}

static void prepare_pool(struct mw_thread *self, void *argument)
{
    struct request *request = argument;
    /* Without its grave, a pool's block would pass for the memory around it. */
    mw_epochs_forbid_sparing(&self->epochs);
    if (!MW_LOAD(mw_heap.pool_blocks)) {
        struct mw_blocks *absent = nullptr, *blocks = mw_map(sizeof(*blocks));
        if (!__atomic_compare_exchange_n(&mw_heap.pool_blocks, &absent, blocks, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE))
            mw_unmap(blocks, sizeof(*blocks));
    }
    if (MW_LOAD(mw_heap.pool_blocks))
        request->site = mw_site_derive(request->path, 0, MW_SITE_POOL, 0, nullptr);
}

static void add_pool_block(struct mw_thread *self, const void *start, size_t bytes, const uintptr_t *frame)
{
    struct request request = { .path = mw_path_walked(self, frame, false) };
    request.site = mw_site_derived(request.path, MW_SITE_POOL);
    if (!request.site)
        mw_aside(self, prepare_pool, &request);
    if (!request.site)
        return;
    mw_track_count(self, request.site, 1, (int64_t)bytes);
    mw_track_add(self, mw_heap.pool_blocks, start, bytes, request.site);
}

static void mark(struct mw_thread *, void *argument)
{
    const struct request *request = argument;
    struct mw_mark_record record = { mw_now_ns(), MW_MARK_PHASE };
    bool paused = mw_process_paused_at(record.time_ns);
    if (request->number == MEMWATCH_PAUSE && !paused) {
        mw_threads_settle_all(); /* only the latest pause is remembered */
        record.kind = MW_MARK_PAUSE;
        MW_STORE(mw_process.paused_from_ns, record.time_ns);
        MW_STORE(mw_process.paused_until_ns, UINT64_MAX);
    } else if (request->number == MEMWATCH_RESUME && paused) {
        record.kind = MW_MARK_RESUME;
        MW_STORE(mw_process.paused_until_ns, record.time_ns);
    } else if (request->number != MEMWATCH_PHASE) {
        return;
    }
    MW_JOURNAL_ADD(MW_RECORD_MARK, record, request->text);
}

MW_EXPORT memwatch_request_function memwatch_request;

void memwatch_request(int number, const void *address, size_t bytes, const char *text)
{
    struct mw_thread *self = mw_thread_ready();
    struct request request = { .number = number, .address = (uintptr_t)address, .text = text };
    if (!self)
        return;
    mw_thread_settle_own(self);
    if (number == MEMWATCH_POOL_ALLOC && address)
        add_pool_block(self, address, bytes, MW_FRAME);
    else if (number == MEMWATCH_POOL_FREE && MW_LOAD(mw_heap.pool_blocks))
        mw_track_remove(self, mw_heap.pool_blocks, address, nullptr);
    else if (number == MEMWATCH_NAME && text && *text)
        mw_aside(self, give_name, &request);
    else if (number >= MEMWATCH_PHASE && number <= MEMWATCH_RESUME)
        mw_aside(self, mark, &request);
    MW_KEEP_FRAME();
}
