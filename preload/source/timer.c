/* The timer source: a cpu-clock perf event that samples registers, from which the address is decoded. */
#include "source/timer.h"

#include "os/perf.h"
#include "runtime/settings.h"
#include "source/bursts.h"
#include "source/settle.h"

/* The ring should last this long, since a busy machine may keep the drain thread waiting. */
#define RING_LASTS_MS 150
#define SAMPLE_BYTES 208
#define MOST_RING_PAGES 512

/* In the sampler's state: what mw_ring_replace has left behind, if anything. */
#define FIRST_RING 0

/* A little off the round figure, so as not to fall in step with the program's own timers. */
static uint64_t period_ns(void)
{
    return 1003000000 / mw_setting_number(MW_SET_RATE);
}

static struct perf_event_attr timer_event(void)
{
    return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_CPU_CLOCK,
                                     .sample_period = period_ns(),
                                     .sample_type = mw_registers_layout.sample_type,
                                     .sample_regs_user = mw_registers_layout.regs_user,
                                     .sample_stack_user = 8,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .use_clockid = 1,
                                     .clockid = CLOCK_MONOTONIC };
}

static unsigned ring_pages(void)
{
    uint64_t wanted_bytes = mw_setting_number(MW_SET_RATE) * SAMPLE_BYTES * RING_LASTS_MS / 1000;
    unsigned pages = 1;
    while (pages * MW_PAGE_BYTES < wanted_bytes && pages < MOST_RING_PAGES)
        pages *= 2;
    return pages;
}

static int open_timer(struct mw_thread *thread, struct mw_text *why)
{
    struct perf_event_attr attr = timer_event();
    thread->sampler.rings[0].layout = &mw_registers_layout;
    int err = mw_ring_open(&thread->sampler.rings[0], &attr, ring_pages(), false);
    if (err)
        mw_source_explain_refusal(err, why);
    else
        thread->sampler.ring_count = 1;
    return err;
}

int mw_timer_take_over(struct mw_thread *thread, uint64_t *id_out)
{
    struct mw_sampler *sampler = &thread->sampler;
    struct mw_ring fresh = { .layout = &mw_registers_layout };
    struct perf_event_attr attr = timer_event();
    attr.disabled = 1;
    int fd = sampler->state[FIRST_RING] ? -EALREADY
                                        : mw_sys_perf_open(&attr, (int)thread->identity.tid, -1, id_out);
    if (fd < 0)
        return fd;
    /* A burst that runs over fills it faster, and a small ring would lose samples. */
    int err = mw_ring_map(&fresh, fd, 2 * ring_pages(), false);
    if (err || fresh.data_pages < ring_pages()) {
        mw_ring_unmap(&fresh);
        mw_sys_perf_close(fd, *id_out);
        return -ENOMEM;
    }
    mw_settle(thread);
    sampler->state[FIRST_RING] = (uintptr_t)mw_ring_replace(&sampler->rings[0], &fresh);
    return fd;
}

static void close_timer(struct mw_thread *thread)
{
    mw_unmap((void *)thread->sampler.state[FIRST_RING], MW_PAGE_BYTES);
    thread->decoder.unevenly_sampled = false;
}

const struct mw_source mw_timer_source = {
    .id = MW_SOURCE_TIMER,
    .probe = mw_address_probe,
    .open = open_timer,
    .translate = mw_source_decode,
    .tend = mw_bursts_tend,
    .leave = mw_bursts_leave,
    .close = close_timer,
    .period_ns = period_ns,
};
