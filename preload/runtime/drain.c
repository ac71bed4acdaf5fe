/*
 * The drain thread is a raw clone that libc knows nothing of. So a one-thread program keeps libc's unlocked
 * malloc and stdio, pinning tools do not count it, and it does not keep the process alive. In return it may
 * use nothing of libc's that has state, and must be stopped around calls that change credentials.
 * It has all signals blocked and a descriptor table of its own.
 *
 * A process with many threads gets several, or one would take a large part of a core from one of them.
 * The first also writes the files.
 */
#include "runtime/drain.h"

#include "os/descriptor.h"
#include "output/folder.h"
#include "runtime/census.h"
#include "runtime/checkpoint.h"
#include "runtime/process.h"
#include "source/bell.h"
#include "source/settle.h"

#include <sched.h>
#include <sys/prctl.h>

#define MS 1000000ul
#define QUICK_NS (2 * MS)
#define USUAL_NS (16 * MS)
#define IDLE_NS (64 * MS)
#define FIRST_CHECKPOINT_NS (100 * MS)
#define CHECKPOINT_NS (400 * MS)
#define QUICK_ROUNDS 4
/* Looking at an idle thread takes about a fiftieth of this. */
#define ROUND_NS_A_THREAD 10000ul
/* A ring this full, in 256ths, would overflow in a few more rounds of the same length. */
#define FILLING 40
#define STACK_BYTES (256u << 10)
#define THREADS_EACH 32
#define MOST_DRAINS 32
#define BELLS_EACH (4 * THREADS_EACH)
#define CPU_MASK_BYTES 1024

static struct mw_lock control;
static unsigned stops = 1;
static unsigned wanted = 1, launched;
static int quick_rounds;
static bool stopping;
static struct drain {
    int tid; /* the kernel clears it when the thread ends */
    char *memory;
} drains[MOST_DRAINS];
/* The process's CPUs at its start: the thread that launches a drain may since have been pinned. */
static cpu_set_t first_cpus[CPU_MASK_BYTES / sizeof(cpu_set_t)];

static void wake(void)
{
    for (unsigned i = 0; i < MW_LOAD(launched); i++) {
        int tid = MW_LOAD(drains[i].tid);
        if (tid)
            mw_bell_ring(tid);
    }
}

void mw_drain_hurry(void)
{
    if (!MW_LOAD(quick_rounds) && MW_LOAD(mw_process.phase) == MW_RECORDING) {
        MW_STORE(quick_rounds, QUICK_ROUNDS);
        wake();
    }
}

/* Thousands of threads on a few CPUs are mostly idle, and quick rounds of them would take a whole core. */
static uint64_t quickest_ns(void)
{
    uint64_t cpus = CPU_COUNT_S(sizeof(first_cpus), first_cpus),
             ns = mw_threads_count() * ROUND_NS_A_THREAD / MW_MAX(cpus, 1);
    return MW_MIN(MW_MAX(ns, QUICK_NS), USUAL_NS);
}

/* `bells` may be nullptr. Returns how long to sleep. */
static uint64_t settle_round(unsigned number, struct mw_bell *bells, uint64_t slept_ns)
{
    unsigned fullest = 0, stride = MW_LOAD(launched);
    for (unsigned i = number; number < stride && i < mw_threads_count(); i += stride) {
        struct mw_thread *thread = mw_threads_at(i);
        if (!MW_LOAD(thread->live) || !mw_try_lock(&thread->lock))
            continue;
        if (bells && thread->live && i / stride < BELLS_EACH)
            mw_bell_set(&bells[i / stride], thread);
        unsigned fullness = mw_settle(thread);
        mw_unlock(&thread->lock);
        fullest = fullness > fullest ? fullness : fullest;
    }
    int quick = MW_LOAD(quick_rounds);
    if (quick && !number)
        MW_STORE(quick_rounds, quick - 1);
    if (fullest > 4 * FILLING)
        return QUICK_NS;
    if (quick)
        return quickest_ns();
    uint64_t next_ns = fullest > FILLING ? slept_ns / 2 : fullest < FILLING / 2 ? slept_ns * 2 : slept_ns;
    uint64_t longest_ns = fullest ? USUAL_NS : IDLE_NS;
    return next_ns < QUICK_NS ? QUICK_NS : next_ns > longest_ns ? longest_ns : next_ns;
}

static void keep_house(void)
{
    static uint64_t due_ns, due_for_key;
    if (due_for_key != mw_process.key)
        due_ns = mw_now_ns() + FIRST_CHECKPOINT_NS;
    due_for_key = mw_process.key;
    if (mw_now_ns() < due_ns)
        return;
    mw_checkpoint();
    mw_census();
    mw_signal_source_reclaim();
    due_ns = mw_now_ns() + CHECKPOINT_NS;
}

/* The number of the drain that has this thread id, or MOST_DRAINS. */
static unsigned number_of(uint64_t tid)
{
    unsigned number = 0;
    while (number < MOST_DRAINS && (uint64_t)MW_LOAD(drains[number].tid) != tid)
        number++;
    return number;
}

static void sleep_for(uint64_t sleep_ns, uint64_t due_ns)
{
    uint64_t now_ns = due_ns == UINT64_MAX ? 0 : mw_now_ns();
    if (!MW_LOAD(stopping) && now_ns < due_ns)
        mw_bell_await(MW_MIN(sleep_ns, due_ns - now_ns));
}

static void drain(void)
{
    unsigned number = number_of(mw_syscall(SYS_gettid));
    mw_syscall(SYS_prctl, PR_SET_NAME, "memwatch");
    if (number)
        mw_syscall(SYS_sched_setaffinity, 0, sizeof(first_cpus), first_cpus);
    bool has_own_table = !mw_descriptor_leave_table(mw_folder_held()),
         keeps_descriptors = has_own_table && !number;
    struct mw_bell bells[BELLS_EACH] = { { 0 } };
    bool tends = keeps_descriptors && mw_source && mw_source->tend;
    if (keeps_descriptors)
        mw_streams_keep_open_here();
    uint64_t sleep_ns = 2 * QUICK_NS, due_ns = UINT64_MAX;
    do {
        sleep_for(sleep_ns, due_ns);
        if (MW_LOAD(mw_process.phase) != MW_RECORDING)
            break;
        due_ns = tends ? mw_source->tend() : UINT64_MAX;
        sleep_ns = settle_round(number, has_own_table ? bells : nullptr, sleep_ns);
        if (!number)
            keep_house();
    } while (!MW_LOAD(stopping));
    if (tends)
        mw_source->leave();
}

/* Only errno and our own variables are used there, but they lie beyond the program's static TLS. */
static size_t tls_bytes(void)
{
    uintptr_t ours = (uintptr_t)&mw_self, libcs = (uintptr_t)&errno;
    return MW_PAGE_UP(mw_arch_thread_pointer() - (ours < libcs ? ours : libcs)) + MW_PAGE_BYTES;
}

static bool launch(struct drain *one)
{
    if (!one->memory && !(one->memory = mw_map(STACK_BYTES + tls_bytes() + MW_PAGE_BYTES)))
        return false;
    uintptr_t *thread_pointer = (uintptr_t *)(one->memory + STACK_BYTES + tls_bytes());
    mw_arch_init_thread_pointer(thread_pointer);
    /* Again, since libunwind restores the mask through libc, which leaves out the bell's signal. Unblocked,
     * that kills. */
    mw_sys_block_signals();
    return mw_arch_clone(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                             CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                         one->memory + STACK_BYTES, &one->tid, thread_pointer, drain) > 0;
}

/* With none, threads still settle in wrappers and at their end, and what overflows is counted. */
static void launch_wanted(void)
{
    if (stops || MW_LOAD(mw_process.phase) != MW_RECORDING)
        return;
    if (!drains[0].memory)
        mw_syscall(SYS_sched_getaffinity, 0, sizeof(first_cpus), first_cpus);
    MW_STORE(stopping, false);
    while (launched < wanted && launch(&drains[launched]))
        MW_STORE(launched, launched + 1);
}

void mw_drain_start(void)
{
    mw_lock(&control);
    stops--;
    launch_wanted();
    mw_unlock(&control);
}

void mw_drain_provide_for(unsigned threads)
{
    if (threads <= MW_LOAD(wanted) * THREADS_EACH || MW_LOAD(wanted) == MOST_DRAINS)
        return;
    mw_lock(&control);
    MW_STORE(wanted, wanted + (threads > wanted * THREADS_EACH && wanted < MOST_DRAINS));
    launch_wanted();
    mw_unlock(&control);
}

static void await_end(struct drain *one, int tid)
{
    while (tid && MW_LOAD(one->tid))
        mw_sys_wait(&one->tid, tid, 0);
    /* The word is cleared some way before the thread is gone. Under a debugger it may never go. */
    for (int tries = 0; tid && tries < 10000 && !mw_syscall(SYS_tgkill, mw_process.pid, tid, 0); tries++)
        mw_sys_wait(&one->tid, 0, MS / 50);
}

void mw_drain_stop(void)
{
    int tids[MOST_DRAINS];
    mw_lock(&control);
    stops++;
    for (unsigned i = 0; i < MOST_DRAINS; i++)
        tids[i] = MW_LOAD(drains[i].tid);
    MW_STORE(stopping, true);
    wake();
    for (unsigned i = 0; i < MOST_DRAINS; i++)
        await_end(&drains[i], tids[i]);
    MW_STORE(launched, 0);
    mw_unlock(&control);
}

unsigned mw_drains_count(void)
{
    return MW_LOAD(launched);
}

bool mw_is_drain(uint64_t tid)
{
    return number_of(tid) < MOST_DRAINS;
}

void mw_drain_after_fork(void)
{
    mw_lock_reset(&control);
    stops = wanted = 1;
    launched = quick_rounds = 0;
    for (unsigned i = 0; i < MOST_DRAINS; i++)
        drains[i].tid = 0;
}
