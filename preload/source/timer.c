/* The timer source: a cpu-clock perf event that samples registers, from which the address is decoded. */
#include "runtime/settings.h"
#include "runtime/thread.h"

/* The ring should last this long, since a busy machine may keep the drain thread waiting. */
#define RING_LASTS_MS 150
#define SAMPLE_BYTES 208
#define MOST_RING_PAGES 512

/* A little off the round figure, so as not to fall in step with the program's own timers. */
static uint64_t period_ns(void)
{
    return 1003000000 / mw_setting_number(MW_SET_RATE);
}

static int open_timer(struct mw_thread *thread, struct mw_text *why)
{
    struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = period_ns(),
                                    .sample_type = mw_registers_layout.sample_type,
                                    .sample_regs_user = mw_registers_layout.regs_user,
                                    .sample_stack_user = 8,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC };
    uint64_t wanted_bytes = mw_setting_number(MW_SET_RATE) * SAMPLE_BYTES * RING_LASTS_MS / 1000;
    unsigned pages = 1;
    while (pages * MW_PAGE_BYTES < wanted_bytes && pages < MOST_RING_PAGES)
        pages *= 2;
    thread->sampler.rings[0].layout = &mw_registers_layout;
    int err = mw_ring_open(&thread->sampler.rings[0], &attr, pages, false);
    if (err)
        mw_source_explain_refusal(err, why);
    else
        thread->sampler.ring_count = 1;
    return err;
}

const struct mw_source mw_timer_source = {
    .id = MW_SOURCE_TIMER,
    .probe = mw_address_probe,
    .open = open_timer,
    .translate = mw_source_decode,
    .period_ns = period_ns,
};
