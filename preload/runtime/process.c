#include "runtime/process.h"

#include "heap/ranges.h"
#include "heap/track.h"
#include "hooks/next.h"
#include "os/filter.h"
#include "output/journal.h"
#include "plan/plan.h"
#include "runtime/checkpoint.h"
#include "runtime/drain.h"
#include "runtime/environment.h"
#include "runtime/run.h"
#include "runtime/settings.h"
#include "runtime/slots.h"
#include "runtime/stacks.h"
#include "source/settle.h"
#include "unwind/modules.h"
#include "unwind/rules.h"
#include "unwind/totals.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <numa.h>
#include <unistd.h>

#define PROCESS_STACK_BYTES (256u << 10)
#define MOST_CPUS 8192

struct mw_process mw_process;

static char executable[PATH_MAX];
static uint64_t rank_plus_1;

void mw_process_aside(void (*work)(void *), void *argument)
{
    uint64_t mask = mw_sys_block_signals();
    int host_errno = errno;
    bool is_sampled = mw_self && mw_self->state == MW_THREAD_READY; /* a drain thread's TLS is all zeros */
    struct mw_aside_time *time = is_sampled ? mw_thread_open_aside_time(mw_self) : nullptr;
    char *stack = mw_map(PROCESS_STACK_BYTES);
    if (stack)
        mw_arch_call_on_stack(work, argument, stack + PROCESS_STACK_BYTES);
    mw_unmap(stack, PROCESS_STACK_BYTES);
    if (time)
        MW_STORE(time->until, mw_arch_ticks());
    errno = host_errno;
    mw_sys_restore_signals(mask);
}

struct mw_affinity_record mw_process_affinity(uint64_t tid)
{
    struct mw_affinity_record affinity = { 0, 0, 0 };
    uint64_t mask[MOST_CPUS / 64];
    for (long word = mw_syscall(SYS_sched_getaffinity, tid, sizeof(mask), mask) / 8; word-- > 0;) {
        /* NOLINTNEXTLINE(clang-analyzer-core.*): the kernel has filled it */
        affinity.cpus += __builtin_popcountll(mask[word]);
        if (mask[word])
            affinity.first_cpu = word * 64 + __builtin_ctzll(mask[word]);
    }
    return affinity;
}

static void take_identity(void)
{
    mw_process.pid = mw_syscall(SYS_getpid);
    mw_process.key = (mw_clock_read_ns(CLOCK_REALTIME) ^ mw_process.pid << 40) * MW_GOLDEN | 1;
    mw_streams_begin(mw_process.pid, mw_process.key);
}

/* Call once the first thread's events are open, which shows what they can see. */
static void begin_journal(const struct mw_thread *first, uint64_t parent_key)
{
    mw_process.flags = (mw_process.flags & MW_PROCESS_PAGE_NODES) | mw_touches_reach();
    struct mw_process_record record = {
        .key = mw_process.key,
        .parent_key = parent_key,
        .pid = mw_process.pid,
        .parent_pid = mw_syscall(SYS_getppid),
        .time_ns = first->identity.time_ns,
        .unix_time_ns = mw_clock_read_ns(CLOCK_REALTIME) - (mw_now_ns() - first->identity.time_ns),
        .rank_plus_1 = rank_plus_1,
        .source = mw_source ? mw_source->id : MW_SOURCE_NONE,
        .period_ns = mw_source && mw_source->period_ns ? mw_source->period_ns() : 0,
        .flags = mw_process.flags,
        .page_bytes = MW_PAGE_BYTES,
        .cpus_allowed = mw_process_affinity(0).cpus,
    };
    mw_journal_begin(&record, executable);
    if (mw_source && mw_source->describe)
        mw_source->describe();
}

/* Their runtimes own malloc and every thread, and must come first in the list of libraries. */
static bool meets_sanitizer(void)
{
    static const char *const entries[] = { "__asan_init", "__tsan_init", "__msan_init", "__hwasan_init" };
    for (size_t i = 0; i < MW_COUNT(entries); i++) {
        if (mw_next_find(RTLD_DEFAULT, entries[i])) {
            mw_say("%s is built with a sanitizer; not recording. Profile a build without one.",
                   program_invocation_short_name);
            return true;
        }
    }
    return false;
}

static bool meets_deadly_filter(void)
{
    if (mw_filter_check())
        return false;
    mw_say("a seccomp filter would kill the program for a system call of ours; not recording. Run it without "
           "the filter.");
    return true;
}

static struct mw_thread *start_tables(struct mw_birth *birth)
{
    mw_heap.blocks = mw_map(sizeof(*mw_heap.blocks));
    bool ready =
        mw_heap.blocks && mw_threads_start() && mw_paths_start() && mw_totals_start() && mw_slot_adopt(birth);
    struct mw_thread *first = ready ? mw_thread_claim(birth) : nullptr;
    if (!first)
        mw_say("out of address space for its tables; not recording. Raise ulimit -v.");
    return first;
}

static void start_sampling(struct mw_thread *first, const struct mw_birth *birth, const char *folder)
{
    static const char *const names[] = { MW_SOURCE_NAMES };
    MW_TEXT(why, 1024);
    MW_TEXT(why_no_nodes, 256);
    int err = mw_source_choose(first, &why);
    if (mw_page_nodes_probe(&why_no_nodes))
        mw_process.flags |= MW_PROCESS_PAGE_NODES;
    mw_thread_announce(first, birth, err);
    bool second_best = mw_source && mw_source->id == MW_SOURCE_SIGNAL && why.length;
    if (err)
        mw_complain("no samples will be taken, only allocations recorded in %s. %s", folder, why.chars);
    else if (why.length)
        mw_note(second_best ? MW_NOTE_WARNING : MW_NOTE_INFO, "%s", why.chars);
    if (why_no_nodes.length)
        mw_note(MW_NOTE_WARNING, "%s", why_no_nodes.chars);
    if (!err && !mw_setting_number(MW_SET_QUIET))
        mw_say("source %s%s, recording to %s", names[mw_source ? mw_source->id : MW_SOURCE_NONE],
               second_best ? " (perf events are refused: see memwatch doctor)" : "", folder);
}

static void start_placing(const struct mw_birth *birth)
{
    mw_clock_start();
    MW_STORE(mw_process.phase, MW_PLACING);
    mw_plan_pass_the_rest();
    if (!mw_plan_start(nullptr, birth))
        MW_STORE(mw_process.phase, MW_FINISHED);
}

static struct mw_thread *start_recording(struct mw_birth *birth)
{
    if (!mw_run_is_led_here())
        mw_journal_keep_quiet();
    mw_environment_anchor_preload();
    if (meets_deadly_filter() || mw_run_is_abandoned() || meets_sanitizer())
        return nullptr;
    bool has_settings = mw_settings_read();
    if (has_settings && mw_plan_is_all()) {
        start_placing(birth);
        return nullptr;
    }
    const char *folder = has_settings ? mw_run_join() : nullptr;
    if (!folder) {
        mw_run_abandon();
        return nullptr;
    }
    mw_clock_start();
    take_identity();
    rank_plus_1 = mw_run_rank_plus_1();
    mw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof(executable) - 1);
    struct mw_thread *first = start_tables(birth);
    if (!first)
        return nullptr;
    start_sampling(first, birth, folder);
    begin_journal(first, 0);
    mw_stacks_record_first_touches(first, 0);
    mw_journal_add_facts();
    mw_modules_refresh();
    mw_modules_write();
    mw_plan_start(first, birth);
    mw_journal_flush();
    if (mw_streams_error())
        mw_say("cannot write to %s (%s); not recording. Set MEMWATCH_OUT to another folder.", folder,
               mw_text_error(mw_streams_error()));
    return first;
}

static void start(void *birth)
{
    struct mw_thread *first = start_recording(birth);
    if (!first)
        return;
    MW_STORE(mw_process.phase, MW_RECORDING);
    first->aside_times[first->asides++ % MW_ASIDE_TIMES] = (struct mw_aside_time){ 0, mw_arch_ticks() };
    first->state = MW_THREAD_READY;
    mw_self = first;
    if (mw_streams_error())
        mw_checkpoint_stop(nullptr);
    else
        mw_drain_start();
}

void mw_process_start(void)
{
    int unstarted = MW_UNSTARTED;
    /* The loader can call malloc before libc has set up the environment. */
    if (!environ || !mw_next_resolve() ||
        !__atomic_compare_exchange_n(&mw_process.phase, &unstarted, MW_STARTING, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        return;
    struct mw_birth birth = { .stack = mw_stack_guess(), .stack_is_ours = true };
    mw_thread_ignore();
    mw_next_use_own_heap(true);
    mw_process_aside(start, &birth);
    mw_next_use_own_heap(false);
    if (MW_LOAD(mw_process.phase) == MW_STARTING) {
        MW_STORE(mw_process.phase, MW_FINISHED);
        mw_plan_pass_the_rest();
    }
}

static void restart_in_child(void *frame)
{
    uint64_t parent_key = mw_process.key;
    struct mw_birth birth = mw_threads_after_fork();
    if (mw_source && mw_source->forget)
        mw_source->forget();
    mw_ring_reset_budget();
    mw_journal_reset();
    mw_checkpoint_after_fork();
    mw_drain_after_fork();
    mw_slots_after_fork();
    mw_modules_after_fork();
    mw_rules_after_fork();
    mw_totals_after_fork();
    take_identity();
    if (mw_slot_adopt(&birth))
        mw_thread_begin(&birth);
    if (mw_self->state != MW_THREAD_READY) {
        MW_STORE(mw_process.phase, MW_FINISHED);
        return;
    }
    begin_journal(mw_self, parent_key);
    mw_stacks_record_first_touches(mw_self, (uintptr_t)frame);
    mw_ranges_after_fork();
    mw_drain_start();
}

void mw_process_after_fork(void)
{
    mw_thread_ignore();
    if (MW_LOAD(mw_process.phase) == MW_RECORDING)
        mw_process_aside(restart_in_child, (void *)MW_FRAME);
}

static void after_libc_fork(void)
{
    /* Another library's handler may have called a wrapper first, which then did the work. */
    if (!mw_process_is_ours())
        mw_process_after_fork();
}

__attribute__((constructor)) static void process_begins(void)
{
    struct mw_thread *self = mw_thread_ready();
    mw_environment_publish();
    mw_plan_watch_forks();
    if (!self)
        return;
    pthread_atfork(nullptr, nullptr, after_libc_fork);
    mw_stacks_measure_tls(self);
    /* Its constructor has just run, most likely for our sake alone. */
    mw_totals_disown(self, (uintptr_t)numa_move_pages);
}

__attribute__((destructor)) static void process_ends(void)
{
    mw_plan_finish();
    mw_checkpoint_end(MW_END_EXIT);
}

/* AddressSanitizer would otherwise abort the host for having a library ahead of its own. */
MW_EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
