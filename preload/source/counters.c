/*
 * The counters are the kernel's node-loads and node-load-misses, which it maps to each model's offcore
 * events. Reading them would take a descriptor for each thread. Instead a CPU-time tick leads their group
 * and writes their values into a ring, which also leaves totals behind when the process is killed.
 */
#include "source/counters.h"

#include "os/perf.h"
#include "source/pmu.h"

#define TICK_NS 10000000
#define COUNTERS 2

static const struct mw_perf_layout layout = {
    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ,
    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
};

struct group_reading {
    uint64_t members, enabled_ns, running_ns, tick, node_loads, node_load_misses;
};

static_assert(COUNTERS * sizeof(struct mw_ring) <= sizeof(((struct mw_sampler *)0)->state), "no room");

static bool loads_include_misses;

static struct mw_ring *counter_pages(struct mw_sampler *sampler)
{
    return (struct mw_ring *)sampler->state;
}

static struct perf_event_attr counter_attr(unsigned result)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_HW_CACHE,
        .config = PERF_COUNT_HW_CACHE_NODE | PERF_COUNT_HW_CACHE_OP_READ << 8 | result << 16,
        .exclude_kernel = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

bool mw_counters_probe(void)
{
    /* In these kernel tables node-loads counts all of DRAM; from Haswell on, only the local part. */
    static const char *const older[] = { "nehalem", "westmere", "sandybridge", "ivybridge" };
    struct mw_pmu_event cpu;
    if (mw_pmu_begin(&cpu, "cpu"))
        return false;
    for (size_t i = 0; i < MW_COUNT(older); i++)
        loads_include_misses |= mw_pmu_is_named(&cpu, older[i]);
    struct perf_event_attr attr = counter_attr(PERF_COUNT_HW_CACHE_RESULT_MISS);
    uint64_t id = 0;
    int fd = mw_sys_perf_open(&attr, 0, -1, &id);
    if (fd >= 0)
        mw_sys_perf_close(fd, id);
    return fd >= 0;
}

static int add_counter(struct mw_ring *page, int leader_fd, unsigned result)
{
    struct perf_event_attr attr = counter_attr(result);
    uint64_t id = 0;
    int fd = mw_sys_perf_open(&attr, 0, leader_fd, &id);
    if (fd < 0)
        return fd;
    int err = mw_ring_map(page, fd, 0, true);
    mw_sys_perf_close(fd, id);
    return err;
}

void mw_counters_open(struct mw_sampler *sampler)
{
    struct perf_event_attr tick = counter_attr(0);
    tick.type = PERF_TYPE_SOFTWARE;
    tick.config = PERF_COUNT_SW_CPU_CLOCK;
    tick.sample_period = TICK_NS;
    tick.sample_type = layout.sample_type;
    tick.read_format = layout.read_format;
    uint64_t id = 0;
    int fd = sampler->ring_count < MW_SAMPLER_RINGS ? mw_sys_perf_open(&tick, 0, -1, &id) : -ENOSPC;
    if (fd < 0)
        return;
    struct mw_ring *ring = &sampler->rings[sampler->ring_count], *pages = counter_pages(sampler);
    if (add_counter(&pages[0], fd, PERF_COUNT_HW_CACHE_RESULT_ACCESS) ||
        add_counter(&pages[1], fd, PERF_COUNT_HW_CACHE_RESULT_MISS) || mw_ring_map(ring, fd, 2, true)) {
        mw_counters_close(sampler);
    } else {
        ring->event = MW_COUNTERS_EVENT;
        ring->layout = &layout;
        sampler->ring_count++;
    }
    mw_sys_perf_close(fd, id);
}

void mw_counters_close(struct mw_sampler *sampler)
{
    for (int i = 0; i < COUNTERS; i++)
        mw_ring_unmap(&counter_pages(sampler)[i]);
}

void mw_counters_write(struct mw_stream *stream, const struct mw_perf_sample *tick)
{
    const struct group_reading *reading = (const void *)tick->counts;
    if (reading->members != 1 + COUNTERS)
        return;
    uint64_t remote = reading->node_load_misses, local = reading->node_loads;
    if (loads_include_misses)
        local = local > remote ? local - remote : 0;
    struct mw_counter_record record = { tick->time, MW_COUNTER_LOCAL_DRAM, local, reading->enabled_ns,
                                        reading->running_ns };
    MW_STREAM_ADD(stream, MW_RECORD_COUNTER, record, "node-loads");
    record.kind = MW_COUNTER_REMOTE_DRAM;
    record.value = remote;
    MW_STREAM_ADD(stream, MW_RECORD_COUNTER, record, "node-load-misses");
}
