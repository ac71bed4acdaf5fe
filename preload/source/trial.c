#include "source/trial.h"

#define PERIOD 251
#define LOWEST_THRESHOLD 3
#define ACCESSES_PER_ROUND 2048
#define ROUNDS 1000
#define ENOUGH_SAMPLES 16

struct tally {
    const struct mw_ring *ring;
    unsigned samples, addressed;
};

static void count(const struct mw_ring_record *record, void *context)
{
    struct tally *tally = context;
    struct mw_perf_sample sample;
    if (record->header.type != PERF_RECORD_SAMPLE || !mw_ring_parse(tally->ring, record, &sample))
        return;
    tally->samples++;
    tally->addressed += sample.address != 0;
}

static void hasten(struct mw_hardware_list *list)
{
    list->with_counters = false;
    for (struct mw_hardware_event *event = list->events; event < list->events + list->count; event++) {
        event->attr.sample_period = PERIOD;
        event->batched = false;
        if (event->latency_threshold)
            event->attr.config1 = LOWEST_THRESHOLD;
    }
}

enum mw_trial mw_trial_run(const struct mw_hardware_list *list)
{
    static struct mw_hardware_list hasty;
    static struct mw_sampler sampler;
    static volatile unsigned word;
    struct tally tally = { nullptr, 0, 0 };
    hasty = *list;
    hasten(&hasty);
    if (mw_hardware_open_list(&sampler, &hasty))
        return MW_TRIAL_PASSED;
    for (int round = 0; round < ROUNDS && !tally.addressed && tally.samples < ENOUGH_SAMPLES; round++) {
        for (int i = 0; i < ACCESSES_PER_ROUND; i++)
            word = word + 1;
        for (unsigned i = 0; i < sampler.ring_count; i++) {
            tally.ring = &sampler.rings[i];
            mw_ring_read(&sampler.rings[i], count, &tally);
        }
    }
    mw_hardware_close_list(&sampler);
    return tally.addressed ? MW_TRIAL_PASSED : tally.samples ? MW_TRIAL_NO_ADDRESSES : MW_TRIAL_SILENT;
}
