/* AMD's instruction-based sampling. One event tags micro-operations of every kind, loads and stores among
 * them. */
#include "runtime/settings.h"
#include "source/hardware.h"

#define DEFAULT_PERIOD 500000
#define LEAST_PERIOD 0x90
#define PERIOD_STEP 16
#define COUNT_OPERATIONS (1u << 19)

static int choose_event(struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS], struct mw_text *why)
{
    const char *text = mw_setting_text(MW_SET_EVENT);
    struct mw_pmu_event present;
    if (!text && mw_pmu_begin(&present, "ibs_op")) {
        mw_text_add(why, "the kernel lists no ibs_op PMU. It needs an AMD processor, on bare metal.");
        return -ENODEV;
    }
    /* Counting operations rather than cycles makes samples follow accesses, not time. */
    int count = mw_event_string_parse(text ? text : "ibs_op/cnt_ctl=1/", events, why);
    if (count == 1 && mw_event_is_ibs(events))
        return 0;
    if (count > 0)
        mw_text_add(why, "MEMWATCH_EVENT must be a single ibs_op event for this source.");
    return -EINVAL;
}

static uint64_t period_of(const struct mw_vendor_event *event)
{
    uint64_t period = event->period ? event->period : mw_setting_number(MW_SET_PERIOD);
    if (!period)
        return DEFAULT_PERIOD;
    return period < LEAST_PERIOD ? LEAST_PERIOD : period - period % PERIOD_STEP;
}

/* Before Zen 6 the hardware cannot leave out the kernel. Without swfilt we must, which takes privilege. */
static int settle(struct mw_hardware_event *event, struct mw_text *why)
{
    int err = mw_hardware_test(event);
    if (err == -EINVAL) {
        event->attr.exclude_kernel = 0;
        err = mw_hardware_test(event);
        if (err == -EACCES) {
            mw_text_add(
                why,
                "this kernel's IBS cannot leave out kernel code, and so needs privilege. Use a kernel whose "
                "ibs_op has swfilt, or run: sudo sysctl kernel.perf_event_paranoid=1");
            return err;
        }
    }
    if (err == -EINVAL)
        mw_text_add(why, "the kernel refused %s for a single thread. Use Linux 6.2 or later.", event->name);
    else if (err)
        mw_source_explain_refusal(err, why);
    return err;
}

static int probe(struct mw_text *why)
{
    static struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS];
    int err = choose_event(events, why);
    if (err)
        return err;
    mw_pmu_set(&events->code, "swfilt", 1);
    mw_hardware = (struct mw_hardware_list){ 0 };
    struct mw_hardware_event *event =
        mw_hardware_add(&mw_hardware, &events->code, events->name, period_of(events));
    /* Counting cycles, or any filter, breaks the link between samples and accesses. */
    event->unscaled = event->attr.config != COUNT_OPERATIONS || event->attr.config1;
    return settle(event, why);
}

const struct mw_source mw_ibs_source = {
    .id = MW_SOURCE_IBS,
    .probe = probe,
    .open = mw_hardware_open,
    .describe = mw_hardware_describe,
    .translate = mw_hardware_translate,
    .close = mw_hardware_close,
};
