/* Intel's precise sampling: the load-latency and store events that sysfs lists, or the user's own events. */
#include "output/journal.h"
#include "runtime/settings.h"
#include "runtime/thread.h"
#include "source/batch.h"
#include "source/counters.h"
#include "source/trial.h"

#include <string.h>

/* Primes, so that sampling does not keep step with a loop. */
#define LOAD_PERIOD 2003
#define VENDOR_PERIOD 10007
#define LEAST_PERIOD 128
/* The load event counts a random part of the slow loads, and the store event every store. */
#define STORES_PER_LOAD 2000
#define LONGEST_PERIOD 0x7fffffff
/* Level 3 is tied to a counter that the load event cannot use, from Sapphire Rapids on. */
#define BEST_PRECISION 2
#define MEM_LOADS_AUX 0x8203

static uint64_t period_or(uint64_t fallback)
{
    uint64_t period = mw_setting_number(MW_SET_PERIOD);
    return !period ? fallback : period < LEAST_PERIOD ? LEAST_PERIOD : period;
}

/* Lowers the precision, and adds the auxiliary leader, as the kernel's refusals demand. */
static int settle(struct mw_hardware_event *event, const char *pmu, unsigned precision, unsigned least)
{
    event->attr.precise_ip = precision;
    int err = mw_hardware_test(event);
    if (err == -ENODATA && !event->leader_config) {
        struct mw_pmu_event aux;
        bool listed = !mw_pmu_begin(&aux, pmu) && !mw_pmu_set_listed(&aux, "mem-loads-aux");
        event->leader_config = listed ? aux.config[0] : MEM_LOADS_AUX;
        return settle(event, pmu, precision, least);
    }
    if ((err == -EINVAL || err == -EOPNOTSUPP) && precision > least)
        return settle(event, pmu, precision - 1, least);
    event->batched = precision && mw_setting_number(MW_SET_BATCH);
    return err;
}

static int add_listed(const char *pmu, bool loads)
{
    struct mw_pmu_event code;
    const char *listed = loads ? "mem-loads" : "mem-stores";
    if (mw_pmu_begin(&code, pmu) || mw_pmu_set_listed(&code, listed))
        return -ENOENT;
    uint64_t threshold = mw_setting_number(MW_SET_LATENCY), period = period_or(LOAD_PERIOD);
    if (!loads || mw_pmu_set(&code, "ldlat", threshold))
        threshold = 0;
    if (!loads)
        period = period < LONGEST_PERIOD / STORES_PER_LOAD ? period * STORES_PER_LOAD + 1 : LONGEST_PERIOD;

    MW_TEXT(name, MW_EVENT_NAME_BYTES);
    mw_text_add(&name, "%s/%s/", pmu, listed);
    struct mw_hardware_event *event = mw_hardware_add(&mw_hardware, &code, name.chars, period);
    event->latency_threshold = threshold;
    event->optional = !loads;
    int err = settle(event, pmu, BEST_PRECISION, 1);
    mw_hardware.count -= err != 0;
    return err;
}

static void explain(int err, const char *event, struct mw_text *why)
{
    if (err == -EOPNOTSUPP || err == -ENXIO)
        mw_text_add(why,
                    "%s cannot be sampled precisely here (%s), as in most virtual machines. Use bare metal.",
                    event, mw_text_error(err));
    else if (err == -EINVAL || err == -ENOENT || err == -ENODATA)
        mw_text_add(why, "the kernel refused %s (%s). Try it with 'perf record -d -e'.", event,
                    mw_text_error(err));
    else
        mw_source_explain_refusal(err, why);
}

/* A hybrid part has a PMU for each kind of core, whose events run only while the thread is on that kind. */
static int add_listed_events(struct mw_text *why)
{
    for (const char *const *pmu = mw_pmu_core_names; *pmu; pmu++) {
        int err = add_listed(*pmu, true);
        if (err && err != -ENOENT) {
            explain(err, "mem-loads", why);
            return err;
        }
        if (!err)
            add_listed(*pmu, false);
    }
    if (mw_hardware.count)
        return 0;
    mw_text_add(
        why,
        "the kernel lists no mem-loads event. It needs an Intel processor that it knows, on bare metal.");
    return -ENODEV;
}

static int check_by_trial(struct mw_text *why)
{
    const char *source = mw_setting_text(MW_SET_SOURCE);
    enum mw_trial trial = mw_trial_run(&mw_hardware);
    if (trial == MW_TRIAL_PASSED || (trial == MW_TRIAL_SILENT && source && mw_setting_is(source, "pebs")))
        return 0;
    mw_text_add(
        why, "this machine lists PEBS events but delivers %s, as some virtual machines do. Use bare metal.",
        trial == MW_TRIAL_SILENT ? "no samples" : "no addresses");
    return -EOPNOTSUPP;
}

static int add_vendor_event(const struct mw_vendor_event *vendor, struct mw_text *why)
{
    uint64_t period = vendor->period ? vendor->period : period_or(VENDOR_PERIOD);
    struct mw_hardware_event *event = mw_hardware_add(&mw_hardware, &vendor->code, vendor->name, period);
    struct mw_pmu_event loads = vendor->code;
    event->keeps_all = true;
    if (!mw_pmu_set_listed(&loads, "mem-loads") && loads.config[0] == vendor->code.config[0])
        event->latency_threshold = vendor->code.config[1];
    int err = vendor->precise ? settle(event, vendor->code.pmu, vendor->precise, 1)
                              : settle(event, vendor->code.pmu, BEST_PRECISION, 0);
    if (err) {
        mw_text_add(why, "MEMWATCH_EVENT: ");
        explain(err, vendor->name, why);
    }
    return err;
}

static int add_vendor_events(const char *text, struct mw_text *why)
{
    static struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS];
    int count = mw_event_string_parse(text, events, why), err = count < 0 ? count : 0;
    for (int i = 0; i < count && !err; i++)
        err = mw_event_is_ibs(&events[i]) ? -ENODEV : add_vendor_event(&events[i], why);
    if (err == -ENODEV)
        mw_text_add(why, "MEMWATCH_EVENT names ibs_op. Set MEMWATCH_SOURCE=ibs.");
    return err;
}

static int probe(struct mw_text *why)
{
    const char *vendor_events = mw_setting_text(MW_SET_EVENT);
    mw_hardware.count = 0;
    int err = vendor_events ? add_vendor_events(vendor_events, why) : add_listed_events(why);
    if (!err && !vendor_events)
        err = check_by_trial(why);
    mw_hardware.with_counters = !err && mw_counters_probe();
    return err;
}

static void describe(void)
{
    mw_hardware_describe();
    for (unsigned i = 0; i < mw_hardware.count; i++)
        if (!mw_hardware.events[i].attr.precise_ip)
            mw_note(MW_NOTE_WARNING,
                    "%s cannot be sampled precisely here, so its samples name no object; use an event that "
                    "'perf list' says supports addresses",
                    mw_hardware.events[i].name);
}

static void flush(struct mw_thread *thread)
{
    mw_batch_flush(&thread->sampler);
}

static void forget(void)
{
    mw_batch_release(nullptr);
}

const struct mw_source mw_pebs_source = {
    .id = MW_SOURCE_PEBS,
    .probe = probe,
    .open = mw_hardware_open,
    .describe = describe,
    .translate = mw_hardware_translate,
    .flush = flush,
    .close = mw_hardware_close,
    .forget = forget,
};
