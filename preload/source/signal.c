/*
 * The signal source, for machines that refuse perf events: a timer on each thread's CPU time, whose handler
 * fills a ring just as the kernel would.
 *
 * It borrows the signal that glibc reserves for setuid. glibc never lets a program block, wait for or handle
 * that one, so no mask or handler of the host's needs wrapping, and a sample is never left pending to
 * interrupt a later call. From Linux 5.10 the timer fires only on the way back to user mode.
 */
#include "runtime/settings.h"
#include "runtime/thread.h"

#include <signal.h>
#include <sys/mman.h>

#define SAMPLING_SIGNAL 33
/*
 * The kernel's number for the calling thread's user time: thread 0, inverted, then "per thread" and
 * "virtual". With system time too, every page fault's time would be charged to the access that caused it.
 */
#define THREAD_USER_TIME (-8 | 4 | 1)
#define RING_PAGES 4
#define HAS_RESTORER 0x04000000 /* SA_RESTORER */

struct kernel_sigaction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* mw_registers_layout, padded so that it never straddles the ring's end. */
struct ring_entry {
    alignas(256) struct perf_event_header header;
    uint64_t ip, time_ns, cpu, abi, registers[MW_REGISTERS], stack_bytes, stack_top, stack_bytes_filled;
};

enum {
    TIMER_ID,
    LOST
};

static void (*libc_handler)(int, siginfo_t *, void *);

static struct ring_entry *next_entry(struct perf_event_mmap_page *page, uint32_t type)
{
    if (page->data_head - MW_LOAD(page->data_tail) >= RING_PAGES * MW_PAGE_BYTES)
        return nullptr;
    struct ring_entry *entry =
        (void *)((char *)page + MW_PAGE_BYTES + page->data_head % (RING_PAGES * MW_PAGE_BYTES));
    entry->header = (struct perf_event_header){ type, PERF_RECORD_MISC_USER, sizeof(*entry) };
    return entry;
}

/* Release: pairs with mw_ring_head. */
static void publish(struct perf_event_mmap_page *page)
{
    MW_STORE(page->data_head, page->data_head + sizeof(struct ring_entry));
}

static void take_sample(struct mw_thread *self, const ucontext_t *context)
{
    struct perf_event_mmap_page *page = self->sampler.rings[0].page;
    uint64_t *lost = &self->sampler.state[LOST];
    struct ring_entry *entry = *lost ? next_entry(page, PERF_RECORD_LOST) : nullptr;
    if (entry) {
        entry->time_ns = *lost; /* the second word of a loss is its count */
        *lost = 0;
        publish(page);
    }
    if (!(entry = next_entry(page, PERF_RECORD_SAMPLE))) {
        ++*lost;
        return;
    }
    unsigned cpu = 0;
    mw_syscall(SYS_getcpu, &cpu, 0, 0);
    mw_arch_registers_from_context(context, entry->registers);
    uintptr_t sp = entry->registers[MW_REG_SP];
    entry->ip = entry->registers[MW_REG_IP];
    entry->time_ns = mw_now_ns();
    entry->cpu = cpu;
    entry->abi = PERF_SAMPLE_REGS_ABI_64;
    entry->stack_bytes = entry->stack_bytes_filled = 8;
    entry->stack_top = sp - self->stack.start < self->stack.bytes ? *(const uint64_t *)sp : 0;
    publish(page);
}

static void handle(int number, siginfo_t *info, void *context)
{
    struct mw_thread *self = mw_self;
    if (info->si_code != SI_TIMER) {
        if (libc_handler)
            libc_handler(number, info, context);
    } else if ((self->state == MW_THREAD_READY || self->state == MW_THREAD_IN_ALLOCATOR) &&
               self->sampler.ring_count) {
        take_sample(self, context);
    }
}

static int install(void)
{
    /* All signals wait for the handler, so that no other can jump out of it or find a sample half written. */
    struct kernel_sigaction before = { nullptr, 0, nullptr, 0 },
                            ours = { handle, SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
                                     mw_arch_return_from_signal, UINT64_MAX };
    mw_syscall(SYS_rt_sigaction, SAMPLING_SIGNAL, 0, &before, sizeof(before.mask));
    if (before.handler == handle)
        return 0;
    if ((uintptr_t)before.handler > (uintptr_t)SIG_IGN)
        MW_STORE(libc_handler, before.handler);
    return (int)mw_syscall(SYS_rt_sigaction, SAMPLING_SIGNAL, &ours, 0, sizeof(ours.mask));
}

void mw_signal_source_reclaim(void)
{
    if (mw_source == &mw_signal_source)
        install();
}

/* CPU timers are checked at the kernel's tick, whose length is the coarse clock's resolution. */
static uint64_t period_ns(void)
{
    struct timespec tick = { 0, 0 };
    mw_syscall(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t wanted = 1000000000 / mw_setting_number(MW_SET_RATE);
    return wanted > (uint64_t)tick.tv_nsec ? wanted : (uint64_t)tick.tv_nsec;
}

static void close_signal(struct mw_thread *thread)
{
    struct mw_ring *ring = &thread->sampler.rings[0];
    mw_syscall(SYS_timer_delete, thread->sampler.state[TIMER_ID]);
    thread->sampler.ring_count = 0;
    mw_unmap(ring->page, (RING_PAGES + 1) * MW_PAGE_BYTES);
    ring->page = nullptr;
}

static void silence(struct mw_thread *thread)
{
    struct itimerspec never = { { 0, 0 }, { 0, 0 } };
    mw_syscall(SYS_timer_settime, thread->sampler.state[TIMER_ID], 0, &never, 0);
}

static int open_signal(struct mw_thread *thread, struct mw_text *why)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLING_SIGNAL };
    event._sigev_un._tid = (int)thread->identity.tid;
    int timer = 0, err = install();
    if (!err)
        err = (int)mw_syscall(SYS_timer_create, THREAD_USER_TIME, &event, &timer);
    if (err) {
        mw_text_add(why, "no CPU-time timer could be made (%s). Raise ulimit -i.", mw_text_error(err));
        return err;
    }
    thread->sampler.state[TIMER_ID] = timer;
    thread->sampler.rings[0] = (struct mw_ring){ .page = mw_map((RING_PAGES + 1) * MW_PAGE_BYTES),
                                                 .data_pages = RING_PAGES,
                                                 .layout = &mw_registers_layout };
    if (!thread->sampler.rings[0].page) {
        close_signal(thread);
        mw_text_add(why, "out of memory.");
        return -ENOMEM;
    }
    /* Like a perf ring it stays out of a forked child, which would never unmap it. */
    mw_syscall(SYS_madvise, thread->sampler.rings[0].page, (RING_PAGES + 1) * MW_PAGE_BYTES, MADV_DONTFORK);
    thread->sampler.ring_count = 1;
    /* Asking for less than a tick gets one signal at every tick, where asking for exactly one would miss
     * some. */
    struct timespec period = { 0, (long)(1000000000 / mw_setting_number(MW_SET_RATE)) };
    struct itimerspec every = { period, period };
    mw_syscall(SYS_timer_settime, timer, 0, &every, 0);
    return 0;
}

const struct mw_source mw_signal_source = {
    .id = MW_SOURCE_SIGNAL,
    .probe = mw_address_probe,
    .open = open_signal,
    .translate = mw_source_decode,
    .silence = silence,
    .close = close_signal,
    .period_ns = period_ns,
};
