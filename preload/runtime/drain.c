/*
 * The drain thread is a raw clone that libc knows nothing of. So a one-thread program keeps libc's unlocked
 * malloc and stdio, pinning tools do not count it, and it does not keep the process alive. In return it may
 * use nothing of libc's that has state, and must be stopped around calls that change credentials.
 * It has all signals blocked and a descriptor table of its own.
 */
#include "runtime/drain.h"

#include "os/descriptor.h"
#include "output/folder.h"
#include "runtime/census.h"
#include "runtime/checkpoint.h"
#include "runtime/process.h"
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
/* A ring this full, in 256ths, would overflow in a few more rounds of the same length. */
#define FILLING 40
#define STACK_BYTES (256u << 10)

static struct mw_lock control;
static unsigned stops = 1;
static int tid;    /* the kernel clears it when the thread ends */
static int orders; /* changes to wake the thread */
static int quick_rounds;
static bool stopping;
static char *memory;

static void wake(void)
{
    __atomic_add_fetch(&orders, 1, __ATOMIC_RELEASE);
    mw_sys_wake(&orders);
}

void mw_drain_hurry(void)
{
    if (!MW_LOAD(quick_rounds) && MW_LOAD(mw_process.phase) == MW_RECORDING) {
        MW_STORE(quick_rounds, QUICK_ROUNDS);
        wake();
    }
}

/* Returns how long to sleep. */
static uint64_t settle_round(uint64_t slept_ns)
{
    unsigned fullest = 0;
    for (unsigned i = 0; i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        if (!MW_LOAD(thread->live) || !mw_try_lock(&thread->lock))
            continue;
        unsigned fullness = mw_settle(thread);
        mw_unlock(&thread->lock);
        fullest = fullness > fullest ? fullness : fullest;
    }
    int quick = MW_LOAD(quick_rounds);
    if (quick)
        MW_STORE(quick_rounds, quick - 1);
    if (quick || fullest > 4 * FILLING)
        return QUICK_NS;
    uint64_t next_ns = fullest > FILLING ? slept_ns / 2 : fullest < FILLING / 2 ? slept_ns * 2 : slept_ns;
    uint64_t longest_ns = fullest ? USUAL_NS : IDLE_NS;
    return next_ns < QUICK_NS ? QUICK_NS : next_ns > longest_ns ? longest_ns : next_ns;
}

static void drain(void)
{
    mw_syscall(SYS_prctl, PR_SET_NAME, "memwatch");
    if (!mw_descriptor_leave_table(mw_folder_held()))
        mw_streams_keep_open_here();
    static uint64_t checkpoint_due_ns, due_for_key;
    if (due_for_key != mw_process.key)
        checkpoint_due_ns = mw_now_ns() + FIRST_CHECKPOINT_NS;
    due_for_key = mw_process.key;
    for (uint64_t sleep_ns = 2 * QUICK_NS;;) {
        int seen = MW_LOAD(orders);
        if (!MW_LOAD(stopping))
            mw_sys_wait(&orders, seen, sleep_ns);
        if (MW_LOAD(mw_process.phase) != MW_RECORDING)
            return;
        sleep_ns = settle_round(sleep_ns);
        if (mw_now_ns() >= checkpoint_due_ns) {
            mw_checkpoint();
            mw_census();
            mw_signal_source_reclaim();
            checkpoint_due_ns = mw_now_ns() + CHECKPOINT_NS;
        }
        if (MW_LOAD(stopping))
            return;
    }
}

/* Only errno and our own variables are used there, but they lie beyond the program's static TLS. */
static size_t tls_bytes(void)
{
    uintptr_t ours = (uintptr_t)&mw_self, libcs = (uintptr_t)&errno;
    return MW_PAGE_UP(mw_arch_thread_pointer() - (ours < libcs ? ours : libcs)) + MW_PAGE_BYTES;
}

static void launch(void)
{
    if (!memory && !(memory = mw_map(STACK_BYTES + tls_bytes() + MW_PAGE_BYTES)))
        return;
    uintptr_t *thread_pointer = (uintptr_t *)(memory + STACK_BYTES + tls_bytes());
    mw_arch_init_thread_pointer(thread_pointer);
    MW_STORE(stopping, false);
    /* If this fails, threads still settle in wrappers and at their end; what overflows is counted. */
    mw_arch_clone(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                  memory + STACK_BYTES, &tid, thread_pointer, drain);
}

void mw_drain_start(void)
{
    mw_lock(&control);
    if (!--stops && MW_LOAD(mw_process.phase) == MW_RECORDING)
        launch();
    mw_unlock(&control);
}

void mw_drain_stop(void)
{
    mw_lock(&control);
    stops++;
    int running = MW_LOAD(tid);
    MW_STORE(stopping, true);
    wake();
    while (running && MW_LOAD(tid))
        mw_sys_wait(&tid, running, 0);
    /* The word is cleared some way before the thread is gone. Under a debugger it may never go. */
    for (int tries = 0; running && tries < 10000 && !mw_syscall(SYS_tgkill, mw_process.pid, running, 0);
         tries++)
        mw_sys_wait(&tid, 0, MS / 50);
    mw_unlock(&control);
}

void mw_drain_after_fork(void)
{
    mw_lock_reset(&control);
    stops = 1;
    tid = quick_rounds = 0;
}
