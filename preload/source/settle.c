#include "source/settle.h"

#include "heap/owner.h"
#include "runtime/drain.h"
#include "runtime/process.h"
#include "unwind/modules.h"
#include "unwind/paths.h"
#include "unwind/totals.h"

#include <numa.h>

#define BATCH 32

struct batch {
    struct mw_thread *thread;
    const struct mw_ring *ring;
    struct mw_clock clock;
    unsigned count;
    struct mw_sample_record samples[BATCH];
};

void mw_record_loss(struct mw_stream *stream, enum mw_loss_kind kind, uint64_t count)
{
    struct mw_loss_record record = { mw_now_ns(), kind, count };
    MW_STREAM_ADD(stream, MW_RECORD_LOSS, record, nullptr);
}

uint64_t mw_caller_of(uint64_t ip, uint64_t stack_top)
{
    const struct mw_module *module = stack_top ? mw_module_at(stack_top) : nullptr;
    bool is_code = module && stack_top >= module->code_start && stack_top < module->code_end;
    return is_code && (ip < module->start || ip >= module->end) ? stack_top : 0;
}

bool mw_page_nodes_probe(struct mw_text *why)
{
    char online[256];
    mw_sys_read_text("/sys/devices/system/node/online", online, sizeof(online));
    if (!strpbrk(online, ",-"))
        return false;
    void *page = online;
    int node = -1;
    if (!numa_move_pages(0, 1, &page, nullptr, &node, 0))
        return true;
    mw_text_add(why,
                "move_pages is refused (%s), so placement cannot be measured. In a container, use a seccomp "
                "profile that allows it.",
                mw_text_error(errno));
    return false;
}

/* A negative status is "unknown for now", whatever its reason. */
static void ask_nodes(struct batch *batch)
{
    void *pages[BATCH];
    int nodes[BATCH];
    for (unsigned i = 0; i < batch->count; i++)
        pages[i] = (void *)batch->samples[i].address;
    if (numa_move_pages(0, batch->count, pages, nullptr, nodes, 0))
        return;
    for (unsigned i = 0; i < batch->count; i++)
        if (pages[i] && nodes[i] >= 0)
            batch->samples[i].node_plus_1 = nodes[i] + 1;
}

static void write_batch(struct batch *batch)
{
    if (batch->count && (mw_process.flags & MW_PROCESS_PAGE_NODES))
        ask_nodes(batch);
    for (unsigned i = 0; i < batch->count; i++)
        MW_STREAM_ADD(&batch->thread->stream, MW_RECORD_SAMPLE, batch->samples[i], nullptr);
    batch->count = 0;
}

static bool is_own_work(const struct batch *batch, const struct mw_sample_record *sample)
{
    uint64_t ticks = mw_clock_ticks_at(&batch->clock, sample->time_ns);
    return mw_is_own_code(sample->ip) || mw_is_own_code(sample->address) ||
           mw_thread_was_aside(batch->thread, ticks);
}

static void attribute(const struct batch *batch, struct mw_sample_record *sample)
{
    /*
     * A thread settles on its way into the allocator, so what waits while it is there was taken there.
     * A hardware sample, though, may be of an access made just before.
     */
    bool arrives_late = batch->thread->sampler.arrives_late;
    bool in_allocator = MW_LOAD(batch->thread->state) == MW_THREAD_IN_ALLOCATOR && !arrives_late;
    if (!in_allocator || (sample->flags & MW_SAMPLE_HARDWARE))
        mw_owner_find(sample, batch->thread, &batch->clock);
    if (in_allocator && !sample->site && !(sample->flags & MW_SAMPLE_LATE))
        sample->site = MW_ALLOCATOR_SITE;
    if (arrives_late && sample->site == MW_ALLOCATOR_SITE) /* or a block whose grave is long gone */
        sample->site = 0;
    if (sample->site)
        mw_totals_want(sample->site);
    else if (sample->flags & MW_SAMPLE_LATE)
        mw_drain_hurry();
}

static void attribute_store(const struct batch *batch, struct mw_sample_record *sample)
{
    struct mw_sample_record store = { .time_ns = sample->time_ns,
                                      .address = sample->store_address,
                                      .flags = MW_SAMPLE_REPLAYED };
    mw_owner_find(&store, batch->thread, &batch->clock);
    sample->store_address = store.address;
    sample->store_site = store.site;
}

static void add_sample(struct batch *batch, const struct mw_ring_record *record)
{
    struct mw_perf_sample raw;
    if (!mw_ring_parse(batch->ring, record, &raw))
        return;
    struct mw_sample_record *sample = &batch->samples[batch->count];
    *sample = (struct mw_sample_record){ .time_ns = raw.time, .ip = raw.ip, .cpu = raw.cpu };
    bool own = mw_is_own_code(raw.ip);
    if (!own &&
        !mw_source->translate(batch->thread, batch->ring, record->header.misc, &raw, &batch->clock, sample))
        return;
    if (own || is_own_work(batch, sample)) {
        batch->thread->own_samples++;
        return;
    }
    if (mw_process_paused_at(sample->time_ns))
        return;
    if (sample->address) {
        sample->caller = mw_caller_of(sample->ip, raw.stack_top);
        attribute(batch, sample);
    }
    if (sample->store_address)
        attribute_store(batch, sample);
    if (++batch->count == BATCH)
        write_batch(batch);
}

static void visit(const struct mw_ring_record *record, void *context)
{
    struct batch *batch = context;
    struct mw_stream *stream = &batch->thread->stream;
    if (record->header.type == PERF_RECORD_SAMPLE)
        add_sample(batch, record);
    else if (record->header.type == PERF_RECORD_LOST)
        mw_record_loss(stream, MW_LOSS_SAMPLES, record->body[1]);
    else if (record->header.type == PERF_RECORD_LOST_SAMPLES)
        mw_record_loss(stream, MW_LOSS_COLLIDED, record->body[0]);
    else if (record->header.type == PERF_RECORD_THROTTLE)
        mw_record_loss(stream, MW_LOSS_THROTTLED, 1);
}

/* Asking covers every way in which a thread can be pinned, from outside the process too. */
static void record_affinity(struct mw_thread *thread, uint64_t now_ns)
{
    struct mw_affinity_record now = mw_process_affinity(thread->identity.tid);
    if (!now.cpus || (now.cpus == thread->affinity.cpus && now.first_cpu == thread->affinity.first_cpu))
        return;
    now.time_ns = now_ns;
    thread->affinity = now;
    MW_STREAM_ADD(&thread->stream, MW_RECORD_AFFINITY, now, nullptr);
}

unsigned mw_settle(struct mw_thread *thread)
{
    struct mw_ring *touch_ring = &thread->touches.ring;
    if (!thread->live)
        return 0;
    mw_epochs_turn(&thread->epochs, thread->index);
    if (!mw_thread_has_samples(thread) && !(touch_ring->page && mw_ring_pending(touch_ring)))
        return 0;
    struct batch batch;
    batch.thread = thread;
    batch.count = 0;
    batch.clock = mw_clock_take();
    record_affinity(thread, batch.clock.ns);
    unsigned fullest = 1;
    for (struct mw_ring *ring = thread->sampler.rings;
         ring < thread->sampler.rings + thread->sampler.ring_count; ring++) {
        batch.ring = ring;
        unsigned fullness = mw_ring_read(ring, visit, &batch) * 256 / (ring->data_pages * MW_PAGE_BYTES);
        fullest = fullness > fullest ? fullness : fullest;
    }
    write_batch(&batch);
    unsigned fullness = mw_touches_read(&thread->touches, &thread->stream);
    return fullness > fullest ? fullness : fullest;
}

void mw_settle_last(struct mw_thread *thread)
{
    if (!thread->live)
        return;
    if (mw_source && mw_source->flush && !(thread->identity.flags & MW_THREAD_UNSAMPLED))
        mw_source->flush(thread);
    mw_settle(thread);
    for (unsigned i = 0; i < thread->sampler.ring_count; i++)
        if (thread->sampler.rings[i].was_full)
            mw_record_loss(&thread->stream, MW_LOSS_SAMPLES, 0);
    if (thread->touches.ring.page && thread->touches.ring.was_full)
        mw_record_loss(&thread->stream, MW_LOSS_TOUCHES, 0);
    if (thread->own_samples)
        mw_record_loss(&thread->stream, MW_LOSS_OWN, thread->own_samples);
    thread->own_samples = 0;
}
