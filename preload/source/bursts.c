#include "source/bursts.h"

#include "os/descriptor.h"
#include "os/perf.h"
#include "runtime/settings.h"
#include "source/settle.h"
#include "source/timer.h"

#define MS 1000000l
#define SPEED 8
/* Above this, interrupts would take up much of a burst. */
#define MOST_RATE 2000
#define BURST_NS (3 * MS)
/* Added at random, so as not to fall in step with the program. */
#define BURST_JITTER_NS (2 * MS)
/* Time that a stopped or starved process has missed is made up for only so far. */
#define MOST_OWED_NS (250 * MS)
#define JUDGED_EVERY_NS (100 * MS)
/* Bursts begin when switches are this close, in CPU time and in wall time, and end at half the pace. */
#define CPU_NS_A_SWITCH (MS / 2)
#define WALL_NS_A_SWITCH (4 * MS)
#define SPARE_DESCRIPTORS 64

struct watch {
    uint64_t born_ns; /* tells apart the threads that use one state */
    uint64_t cpu_ns;  /* as the event's page gave it at the last judgement */
    uint32_t updates; /* likewise */
    int fd;
    uint64_t id; /* 0 until the event has been taken over */
    bool in_bursts;
};

static struct watch *watches;
static unsigned descriptors, bursting;
static bool is_on;
static int64_t owed_ns; /* sampling time that bursts have yet to make up for */
static uint64_t tended_ns, judged_ns, burst_end_ns;

static void command(const struct watch *watch, unsigned long request, const uint64_t *argument)
{
    mw_sys_perf_ioctl(watch->fd, watch->id, request, (uintptr_t)argument);
}

static void set_mode(struct mw_thread *thread, struct watch *watch, bool in_bursts)
{
    uint64_t period_ns = mw_source->period_ns() / (in_bursts ? SPEED : 1);
    command(watch, PERF_EVENT_IOC_DISABLE, nullptr);
    mw_settle(thread);
    command(watch, PERF_EVENT_IOC_PERIOD, &period_ns);
    if (!in_bursts)
        command(watch, PERF_EVENT_IOC_ENABLE, nullptr);
    thread->decoder.unevenly_sampled = watch->in_bursts = in_bursts;
}

static void take_over(struct mw_thread *thread, struct watch *watch)
{
    if (MW_DESCRIPTORS_KEPT + descriptors + SPARE_DESCRIPTORS > mw_descriptor_limit())
        return;
    uint64_t id;
    int fd = mw_timer_take_over(thread, &id);
    if (fd < 0)
        return;
    *watch = (struct watch){ .born_ns = watch->born_ns, .fd = fd, .id = id };
    descriptors++;
}

static void drop(struct watch *watch)
{
    if (watch->id)
        mw_sys_perf_close(watch->fd, watch->id);
    *watch = (struct watch){ 0 };
}

/* Each time that the thread is switched in, the kernel adds 2 to `lock` and puts its CPU time in `offset`. */
static bool switches_often(const struct mw_thread *thread, struct watch *watch, uint64_t wall_ns)
{
    const struct perf_event_mmap_page *page = thread->sampler.rings[0].page;
    uint32_t updates = MW_LOAD(page->lock);
    uint64_t switches = (updates - watch->updates) / 2, cpu_ns = MW_LOAD(page->offset) - watch->cpu_ns;
    watch->updates = updates;
    watch->cpu_ns += cpu_ns;
    if (watch->in_bursts) /* and each burst began with an update */
        switches = 2 * (switches - MW_MIN(switches, wall_ns / SPEED / BURST_NS));
    return switches * CPU_NS_A_SWITCH > cpu_ns &&
           switches * (watch->in_bursts ? SPEED : 1) * WALL_NS_A_SWITCH > wall_ns;
}

/* The kernel throttles an event that nears this rate, and lowers it when interrupts are slow. */
static bool kernel_keeps_up(void)
{
    static uint64_t asked_ns, most_rate;
    if (asked_ns != tended_ns)
        most_rate = mw_sys_read_number("/proc/sys/kernel/perf_event_max_sample_rate");
    asked_ns = tended_ns;
    return most_rate >= (uint64_t)2 * SPEED * mw_setting_number(MW_SET_RATE);
}

static void judge(struct mw_thread *thread, struct watch *watch, uint64_t now_ns)
{
    if (!thread->live || watch->born_ns != thread->identity.time_ns)
        drop(watch);
    if (!thread->live || !thread->sampler.ring_count)
        return;
    watch->born_ns = thread->identity.time_ns;
    bool often = switches_often(thread, watch, now_ns - judged_ns) && kernel_keeps_up();
    if (often && !watch->id)
        take_over(thread, watch);
    if (watch->id && often != watch->in_bursts)
        set_mode(thread, watch, often);
}

static void judge_all(uint64_t now_ns)
{
    unsigned held = 0;
    bursting = 0;
    for (unsigned i = 0; i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        if (mw_try_lock(&thread->lock)) {
            judge(thread, &watches[i], now_ns);
            mw_unlock(&thread->lock);
        }
        held += watches[i].id != 0;
        bursting += watches[i].in_bursts;
    }
    descriptors = held;
    judged_ns = now_ns;
}

static void turn(bool on)
{
    for (unsigned i = 0; i < mw_threads_count(); i++)
        if (watches[i].in_bursts)
            command(&watches[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, nullptr);
    is_on = on;
}

static void account(uint64_t now_ns)
{
    owed_ns += (int64_t)(now_ns - tended_ns) * (is_on ? 1 - SPEED : 1);
    owed_ns = !bursting ? 0 : MW_MAX(MW_MIN(owed_ns, MOST_OWED_NS), -MOST_OWED_NS);
    tended_ns = now_ns;
}

uint64_t mw_bursts_tend(void)
{
    if (!watches && mw_setting_number(MW_SET_RATE) <= MOST_RATE)
        watches = mw_map(MW_MAX_THREADS * sizeof(*watches));
    if (!watches)
        return UINT64_MAX;
    uint64_t now_ns = mw_now_ns();
    account(now_ns);
    if (is_on && now_ns >= burst_end_ns)
        turn(false);
    if (!is_on && owed_ns >= 0 && now_ns - judged_ns >= JUDGED_EVERY_NS)
        judge_all(now_ns);
    if (!is_on && owed_ns >= 0 && bursting) {
        account(mw_now_ns());
        burst_end_ns = tended_ns + BURST_NS + now_ns * MW_GOLDEN / 65536 % BURST_JITTER_NS;
        turn(true);
    }
    return is_on ? burst_end_ns : bursting ? now_ns - owed_ns : UINT64_MAX;
}

void mw_bursts_leave(void)
{
    for (unsigned i = 0; watches && i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        mw_lock(&thread->lock);
        if (watches[i].in_bursts && watches[i].born_ns == thread->identity.time_ns)
            set_mode(thread, &watches[i], false);
        mw_unlock(&thread->lock);
        drop(&watches[i]);
    }
    bursting = descriptors = is_on = 0;
}
