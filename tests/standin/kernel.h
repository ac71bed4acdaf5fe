/* What the stand-in's files share. Its one lock guards every event. */
#ifndef STANDIN_KERNEL_H
#define STANDIN_KERNEL_H

#include "mw_perf_record.h"
#include "os/lock.h"
#include "standin.h"

/* As machines.bash numbers them. */
enum {
    TYPE_CORE = 4,
    TYPE_ATOM = 10,
    TYPE_IBS = 11,
};

enum event_kind {
    EVENT_OTHER,
    EVENT_LOADS,
    EVENT_STORES,
    EVENT_AUX,
    EVENT_REMOTE_LOADS,
    EVENT_OFFCORE,
    EVENT_IBS,
    EVENT_TICK,
};

#define MAX_EVENTS 4096
#define BATCH_SAMPLES 1000
#define TIME_ZERO 0x123456789abcu /* the kernel's own clock is unlike CLOCK_MONOTONIC */
#define TIME_MULT 0x30000000u
#define TIME_SHIFT 31

struct held {
    struct standin_access access;
    uint64_t time;
};

struct event {
    uint64_t id;
    unsigned references; /* descriptors and mappings; the event ends with the last */
    long tid, inode;
    uint64_t leader_id;
    struct perf_event_attr attr;
    struct perf_event_mmap_page *page;
    uint64_t data_bytes, head, lost;
    struct held *held;
    unsigned held_count;
};

extern struct event standin_events[MAX_EVENTS], *standin_events_end;
extern struct mw_lock standin_lock;

#define FOR_EACH_EVENT(event)                                                                                \
    for (struct event * (event) = standin_events; (event) < standin_events_end; (event)++)

/* machine.c */
bool machine_is(const char *trait);
uint64_t machine_number(const char *variable, uint64_t fallback);
enum event_kind kind_of(const struct perf_event_attr *attr);
/* The errno with which Linux would refuse the event, or 0. */
int refusal_of(const struct perf_event_attr *attr, const struct event *leader);

/* kernel.c: nullptr once the event has ended. */
struct event *event_with_id(uint64_t id);

/* processor.c */
void deliver_held(struct event *event);
void run_briefly(struct event *event);

#endif
