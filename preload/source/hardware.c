#include "source/hardware.h"

#include "heap/track.h"
#include "os/perf.h"
#include "output/journal.h"
#include "runtime/thread.h"
#include "source/batch.h"
#include "source/counters.h"

#define RING_PAGES 16
#define BATCH_RING_PAGES 64
#define ON_PERF_CLOCK 0x100 /* in a ring's event number */

static const struct mw_perf_layout layout = {
    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                   PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
};

struct mw_hardware_list mw_hardware;

struct opened {
    int leader_fd, fd;
    uint64_t leader_id, id;
};

struct mw_hardware_event *mw_hardware_add(struct mw_hardware_list *list, const struct mw_pmu_event *code,
                                          const char *name, uint64_t period)
{
    if (list->count == MW_COUNT(list->events))
        return nullptr;
    struct mw_hardware_event *event = &list->events[list->count++];
    *event = (struct mw_hardware_event){ .attr = { .type = code->type,
                                                   .config = code->config[0],
                                                   .config1 = code->config[1],
                                                   .config2 = code->config[2],
                                                   .sample_period = period,
                                                   .sample_type = layout.sample_type,
                                                   .exclude_kernel = 1,
                                                   .use_clockid = 1,
                                                   .clockid = CLOCK_MONOTONIC } };
    mw_text_add(&(struct mw_text){ event->name, sizeof(event->name), 0 }, "%s", name);
    return event;
}

static void close_descriptors(const struct opened *opened)
{
    if (opened->fd >= 0)
        mw_sys_perf_close(opened->fd, opened->id);
    if (opened->leader_fd >= 0)
        mw_sys_perf_close(opened->leader_fd, opened->leader_id);
}

/* The caller closes the descriptors, after a failure too. */
static int open_descriptors(const struct mw_hardware_event *event, bool batched, struct opened *opened)
{
    struct perf_event_attr attr = event->attr;
    *opened = (struct opened){ .leader_fd = -1, .fd = -1 };
    if (batched) /* the kernel batches only on its own clock */
        attr.use_clockid = attr.clockid = 0;
    if (event->leader_config) {
        struct perf_event_attr leader = { .type = attr.type,
                                          .config = event->leader_config,
                                          .exclude_kernel = 1,
                                          .use_clockid = attr.use_clockid,
                                          .clockid = attr.clockid };
        opened->leader_fd = mw_sys_perf_open(&leader, 0, -1, &opened->leader_id);
        if (opened->leader_fd < 0)
            return opened->leader_fd;
    }
    opened->fd = mw_sys_perf_open(&attr, 0, opened->leader_fd, &opened->id);
    return opened->fd < 0 ? opened->fd : 0;
}

int mw_hardware_test(const struct mw_hardware_event *event)
{
    struct opened opened;
    int err = open_descriptors(event, false, &opened);
    close_descriptors(&opened);
    return err;
}

static int add_ring(struct mw_sampler *sampler, int fd, unsigned pages, bool optional, unsigned event)
{
    if (sampler->ring_count == MW_SAMPLER_RINGS)
        return -ENOSPC;
    struct mw_ring *ring = &sampler->rings[sampler->ring_count];
    int err = mw_ring_map(ring, fd, pages, optional);
    if (err)
        return err == -EPERM ? -ENOMEM : err;
    ring->event = event;
    ring->layout = &layout;
    sampler->ring_count++;
    return 0;
}

static void drop_rings(struct mw_sampler *sampler, unsigned kept)
{
    while (sampler->ring_count > kept)
        mw_ring_unmap(&sampler->rings[--sampler->ring_count]);
}

/* The leader gets a ring too: it must stay alive, and newer kernels report the group's throttling there. */
static int open_event(struct mw_sampler *sampler, const struct mw_hardware_event *event, unsigned number)
{
    bool batched = number & ON_PERF_CLOCK;
    unsigned before = sampler->ring_count;
    struct opened opened;
    int err = open_descriptors(event, batched, &opened);
    if (!err && event->leader_config)
        err = add_ring(sampler, opened.leader_fd, 1, event->optional, number);
    if (!err)
        err = add_ring(sampler, opened.fd, batched ? BATCH_RING_PAGES : RING_PAGES, event->optional, number);
    if (!err && batched)
        err = mw_batch_admit(sampler, &sampler->rings[sampler->ring_count - 1], opened.fd, opened.id);
    close_descriptors(&opened);
    if (err)
        drop_rings(sampler, before);
    return err;
}

int mw_hardware_open_list(struct mw_sampler *sampler, const struct mw_hardware_list *list)
{
    for (unsigned i = 0; i < list->count; i++) {
        const struct mw_hardware_event *event = &list->events[i];
        if (event->batched && !open_event(sampler, event, i | ON_PERF_CLOCK)) {
            sampler->arrives_late = true;
            continue;
        }
        int err = open_event(sampler, event, i);
        if (err && !event->optional) {
            mw_hardware_close_list(sampler);
            return err;
        }
    }
    if (list->with_counters)
        mw_counters_open(sampler);
    return 0;
}

void mw_hardware_close_list(struct mw_sampler *sampler)
{
    mw_batch_release(sampler);
    mw_counters_close(sampler);
    drop_rings(sampler, 0);
}

int mw_hardware_open(struct mw_thread *thread, struct mw_text *why)
{
    int err = mw_hardware_open_list(&thread->sampler, &mw_hardware);
    if (err) {
        mw_source_explain_refusal(err, why);
        return err;
    }
    unsigned required = 0;
    for (unsigned i = 0; i < thread->sampler.ring_count; i++)
        required += !thread->sampler.rings[i].optional;
    mw_ring_expect(required);
    mw_heap.stamped = true; /* even with one thread, a sample can come after its block has gone */
    mw_epochs_forbid_sparing(&thread->epochs);
    return 0;
}

void mw_hardware_close(struct mw_thread *thread)
{
    mw_hardware_close_list(&thread->sampler);
}

void mw_hardware_describe(void)
{
    for (unsigned i = 0; i < mw_hardware.count; i++) {
        const struct mw_hardware_event *event = &mw_hardware.events[i];
        struct mw_event_record record = { i, event->unscaled ? 0 : event->attr.sample_period,
                                          event->latency_threshold };
        MW_JOURNAL_ADD(MW_RECORD_EVENT, record, event->name);
    }
}

bool mw_hardware_translate(struct mw_thread *thread, const struct mw_ring *ring, unsigned misc,
                           const struct mw_perf_sample *raw, const struct mw_clock *clock,
                           struct mw_sample_record *sample)
{
    if (ring->event == MW_COUNTERS_EVENT) {
        mw_counters_write(&thread->stream, raw);
        return false;
    }
    sample->event = ring->event & ~ON_PERF_CLOCK;
    if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
        !(mw_perf_is_access(raw) || mw_hardware.events[sample->event].keeps_all))
        return false;
    if (ring->event & ON_PERF_CLOCK)
        sample->time_ns = mw_batch_time_ns(ring, clock, raw->time);
    sample->address = raw->address;
    sample->flags = mw_perf_access_flags(raw, misc);
    sample->latency = raw->weight;
    sample->data_src = raw->data_src;
    return true;
}
