/*
 * What the pebs and ibs sources share. A probe settles a list of events that the kernel accepts; every
 * thread then opens that list, with a ring for each event. The rings keep the events alive.
 */
#ifndef MW_SOURCE_HARDWARE_H
#define MW_SOURCE_HARDWARE_H

#include "source/event_string.h"
#include "source/source.h"

struct mw_hardware_event {
    struct perf_event_attr attr;
    char name[MW_EVENT_NAME_BYTES];
    uint64_t latency_threshold;
    uint64_t leader_config; /* of a counting event that must lead its group; 0 for none */
    bool optional;          /* a thread is still sampled without it */
    bool batched;           /* where the thread's ring and clock allow */
    bool unscaled;          /* the period does not say how many events a sample stands for */
    bool keeps_all;         /* samples without an address count too */
};

struct mw_hardware_list {
    unsigned count;
    struct mw_hardware_event events[MW_SAMPLER_RINGS];
    bool with_counters;
};

/* The list that threads open. Only a probe writes it. */
extern struct mw_hardware_list mw_hardware;

/* Appends an event with what all share: user code only, a fixed period, and our clock. nullptr if full. */
struct mw_hardware_event *mw_hardware_add(struct mw_hardware_list *list, const struct mw_pmu_event *code,
                                          const char *name, uint64_t period);

/* Whether the kernel accepts the event: 0 or -errno. */
int mw_hardware_test(const struct mw_hardware_event *event);

/* For the calling thread. Undoes its work if it fails. */
int mw_hardware_open_list(struct mw_sampler *sampler, const struct mw_hardware_list *list);
void mw_hardware_close_list(struct mw_sampler *sampler);

/* The members of struct mw_source. */
int mw_hardware_open(struct mw_thread *thread, struct mw_text *why);
void mw_hardware_describe(void);
bool mw_hardware_translate(struct mw_thread *thread, const struct mw_ring *ring, unsigned misc,
                           const struct mw_perf_sample *raw, const struct mw_clock *clock,
                           struct mw_sample_record *sample);
void mw_hardware_close(struct mw_thread *thread);

#endif
