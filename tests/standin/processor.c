/* Turns what the program says that it did into records, and writes those into rings as the kernel does. */
#include "kernel.h"
#include "os/clock.h"
#include "os/memory.h"

#include <string.h>

#define NO_SOURCE 0x1e05080021u
#define LOAD_WITHOUT_SOURCE 0x1e05080022u
#define KERNEL_IP 0xffffffff81000000u
#define PERIOD_THAT_FIRES_UNASKED 1000
#define NEARBY_IDS 64
#define LONGEST_RECORD_BYTES 128

struct record {
    struct perf_event_header header;
    uint64_t body[LONGEST_RECORD_BYTES / 8 - 1];
};

static struct record start_record(unsigned type, unsigned misc)
{
    return (struct record){ .header = { type, misc, sizeof(struct perf_event_header) } };
}

static void add(struct record *record, bool wanted, uint64_t word)
{
    if (!wanted)
        return;
    record->body[record->header.size / 8 - 1] = word;
    record->header.size += 8;
}

static bool has_room(const struct event *event, uint64_t bytes)
{
    return event->head - MW_LOAD(event->page->data_tail) + bytes < event->data_bytes;
}

static void copy_in(struct event *event, const struct record *record)
{
    char *data = (char *)event->page + MW_PAGE_BYTES;
    for (unsigned i = 0; i < record->header.size; i++)
        data[event->head++ % event->data_bytes] = ((const char *)record)[i];
}

/* A loss is announced only together with the next record that fits. */
static void write_record(struct event *event, const struct record *record)
{
    struct record loss = start_record(PERF_RECORD_LOST, 0);
    add(&loss, true, event->id);
    add(&loss, true, event->lost);
    if (!has_room(event, record->header.size + (event->lost ? loss.header.size : 0))) {
        event->lost++;
        return;
    }
    if (event->lost)
        copy_in(event, &loss);
    event->lost = 0;
    copy_in(event, record);
}

static void publish(struct event *event)
{
    MW_STORE(event->page->data_head, event->head);
}

static uint64_t time_of(const struct event *event, const struct standin_access *access)
{
    bool given = access && access->ns;
    if (event->attr.use_clockid)
        return given ? access->ns : mw_now_ns();
    unsigned __int128 ticks = given ? access->ticks : mw_arch_ticks();
    return TIME_ZERO + (uint64_t)(ticks * TIME_MULT >> TIME_SHIFT);
}

static uint64_t data_src_of(const struct event *event, const struct standin_access *access)
{
    enum event_kind kind = kind_of(&event->attr);
    bool orphaned = event->leader_id && !event_with_id(event->leader_id);
    if (orphaned || kind == EVENT_OFFCORE || !access->address || machine_is("no-addresses"))
        return NO_SOURCE;
    return kind == EVENT_REMOTE_LOADS ? LOAD_WITHOUT_SOURCE : access->data_src;
}

static void write_sample(struct event *event, const struct standin_access *access, uint64_t time)
{
    enum event_kind kind = kind_of(&event->attr);
    uint64_t type = event->attr.sample_type;
    bool exact = kind == EVENT_IBS || event->attr.precise_ip > 1;
    bool addressed = (kind == EVENT_IBS || event->attr.precise_ip) && kind != EVENT_OFFCORE;
    unsigned cpu = 0;
    mw_syscall(SYS_getcpu, &cpu);
    struct record record = start_record(
        PERF_RECORD_SAMPLE, (access->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
                                (exact ? PERF_RECORD_MISC_EXACT_IP : 0));
    add(&record, type & PERF_SAMPLE_IDENTIFIER, event->id);
    add(&record, type & PERF_SAMPLE_IP, access->in_kernel ? KERNEL_IP : access->ip + !exact);
    add(&record, type & PERF_SAMPLE_TID, (uint64_t)event->tid << 32 | mw_syscall(SYS_getpid));
    add(&record, type & PERF_SAMPLE_TIME, time);
    add(&record, type & PERF_SAMPLE_ADDR,
        addressed && !machine_is("no-addresses") ? (uintptr_t)access->address : 0);
    add(&record, type & PERF_SAMPLE_CPU, cpu);
    add(&record, type & PERF_SAMPLE_PERIOD, event->attr.sample_period);
    add(&record, type & PERF_SAMPLE_WEIGHT, kind == EVENT_REMOTE_LOADS || !addressed ? 0 : access->latency);
    add(&record, type & PERF_SAMPLE_DATA_SRC, data_src_of(event, access));
    write_record(event, &record);
}

void deliver_held(struct event *event)
{
    if (!event->page)
        return;
    for (unsigned i = 0; i < event->held_count; i++)
        write_sample(event, &event->held[i].access, event->held[i].time);
    event->held_count = 0;
    publish(event);
}

static bool counts(const struct event *event, const struct standin_access *access)
{
    enum event_kind kind = kind_of(&event->attr);
    if ((access->in_kernel && event->attr.exclude_kernel) || machine_is("silent"))
        return false;
    if (kind == EVENT_IBS)
        return true;
    if (!access->address ||
        (machine_is("hybrid") && access->on_small_core != (event->attr.type == TYPE_ATOM)))
        return false;
    if (access->store)
        return kind == EVENT_STORES;
    if (kind == EVENT_LOADS)
        return access->latency > event->attr.config1;
    return access->remote && (kind == EVENT_REMOTE_LOADS || (kind == EVENT_OFFCORE && event->attr.config1));
}

static void sample(struct event *event, const struct standin_access *access)
{
    if (event->attr.use_clockid || event->attr.wakeup_events || !event->attr.precise_ip) {
        write_sample(event, access, time_of(event, access));
        return;
    }
    if (!event->held)
        event->held = mw_map(BATCH_SAMPLES * sizeof(struct held));
    if (event->held_count == BATCH_SAMPLES)
        deliver_held(event);
    event->held[event->held_count++] = (struct held){ *access, time_of(event, access) };
}

/* The thread's ordinary work would soon set off an event with so short a period. */
void run_briefly(struct event *event)
{
    struct standin_access access = { &access, (uintptr_t)run_briefly, LOAD_WITHOUT_SOURCE, 5,
                                     .store = false };
    if (kind_of(&event->attr) != EVENT_LOADS || event->attr.sample_period >= PERIOD_THAT_FIRES_UNASKED)
        return;
    for (int i = 0; i < 20 && counts(event, &access); i++)
        sample(event, &access);
    publish(event);
}

static void wait_for_room(const struct event *event)
{
    int never = 0;
    while (event->page && !has_room(event, LONGEST_RECORD_BYTES)) {
        mw_unlock(&standin_lock);
        mw_sys_wait(&never, 0, 1000000);
        mw_lock(&standin_lock);
    }
}

static void for_own_rings(void (*act)(struct event *event, const void *argument), const void *argument)
{
    long tid = mw_syscall(SYS_gettid);
    mw_lock(&standin_lock);
    FOR_EACH_EVENT(event)
    {
        if (!event->references || event->tid != tid || !event->page || !event->data_bytes)
            continue;
        wait_for_room(event);
        act(event, argument);
        publish(event);
    }
    mw_unlock(&standin_lock);
}

struct burst {
    const struct standin_access *access;
    unsigned count;
};

static void give_burst(struct event *event, const void *argument)
{
    const struct burst *burst = argument;
    for (unsigned i = 0; i < burst->count && counts(event, burst->access); i++)
        sample(event, burst->access);
}

void memwatch_standin_burst(const struct standin_access *access, unsigned count)
{
    for_own_rings(give_burst, &(struct burst){ access, count });
}

void memwatch_standin_access(const struct standin_access *access)
{
    memwatch_standin_burst(access, 1);
}

static void give_held(struct event *event, const void *)
{
    deliver_held(event);
}

void memwatch_standin_switch(void)
{
    for_own_rings(give_held, nullptr);
}

/* Newer kernels tell only a group's leader of a pause. */
static void give_trouble(struct event *event, const void *collided)
{
    enum event_kind kind = kind_of(&event->attr);
    struct record pause = start_record(PERF_RECORD_THROTTLE, 0),
                  drop = start_record(PERF_RECORD_LOST_SAMPLES, 0);
    add(&pause, true, time_of(event, nullptr));
    add(&pause, true, event->id);
    add(&pause, true, event->id);
    add(&drop, true, *(const unsigned *)collided);
    if (kind == EVENT_AUX || (kind == EVENT_LOADS && !event->leader_id))
        write_record(event, &pause);
    if (kind == EVENT_LOADS)
        write_record(event, &drop);
}

void memwatch_standin_trouble(unsigned collided)
{
    for_own_rings(give_trouble, &collided);
}

static void give_totals(struct event *tick, const void *argument)
{
    const uint64_t *local = argument, *remote = local + 1;
    if (kind_of(&tick->attr) != EVENT_TICK)
        return;
    struct record record = start_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    add(&record, tick->attr.sample_type & PERF_SAMPLE_TIME, time_of(tick, nullptr));
    uint64_t *members = &record.body[record.header.size / 8 - 1];
    add(&record, true, 1);
    add(&record, tick->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED, 2000000);
    add(&record, tick->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING, 1000000);
    add(&record, true, 1000000);
    for (uint64_t id = tick->id + 1; id < tick->id + NEARBY_IDS; id++) {
        const struct event *member = event_with_id(id);
        if (!member || member->leader_id != tick->id)
            continue;
        bool misses = member->attr.config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS;
        add(&record, true, (misses ? *remote : *local + (machine_is("node-loads-all") ? *remote : 0)) / 2);
        ++*members;
    }
    write_record(tick, &record);
}

void memwatch_standin_totals(uint64_t local, uint64_t remote)
{
    for_own_rings(give_totals, (uint64_t[]){ local, remote });
}
