#include "runtime/census.h"

#include "runtime/checkpoint.h"
#include "runtime/drain.h"
#include "runtime/process.h"
#include "runtime/thread.h"

#include <sys/wait.h>

#define MOST_STRANGERS 256
#define STAT_BYTES 1024
/* The kernel's PF_IO_WORKER and PF_USER_WORKER. */
#define KERNEL_WORKER_FLAGS 0x4010

/* Fields of /proc/self/stat, counted from the state. */
enum {
    FLAGS_FIELD = 6,
    THREADS_FIELD = 17,
    EXIT_CODE_FIELD = 49
};

struct strangers {
    unsigned count;
    uint64_t tids[MOST_STRANGERS];
};

/* Returns what follows the name, or nullptr. */
static const char *read_fields(const char *path, char stat[STAT_BYTES])
{
    mw_sys_read_text(path, stat, STAT_BYTES);
    const char *name_end = strrchr(stat, ')');
    return name_end ? name_end + 1 : nullptr;
}

static uint64_t field(const char *fields, unsigned index)
{
    uint64_t value = 0;
    for (; fields && index; index--)
        fields = strchr(fields + 1, ' ');
    if (fields++)
        mw_text_number(&fields, &value);
    return value;
}

/* A thread adopted on its way out has missed the destructor that would retire it. Returns how many live. */
static unsigned retire_vanished(void)
{
    unsigned live = 0;
    for (unsigned i = 0; i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        uint64_t tid = MW_LOAD(thread->identity.tid);
        if (!MW_LOAD(thread->live))
            continue;
        if ((thread->identity.flags & MW_THREAD_ADOPTED) &&
            mw_syscall(SYS_tgkill, mw_process.pid, tid, 0) == -ESRCH && MW_LOAD(thread->live) &&
            MW_LOAD(thread->identity.tid) == tid) {
            mw_thread_retire(thread, nullptr);
            mw_roster_release(thread);
        } else {
            live++;
        }
    }
    return live;
}

/* io_uring and vhost add threads that run none of the program's code. */
static bool is_kernel_worker(uint64_t tid)
{
    char stat[STAT_BYTES];
    MW_TEXT(path, 48);
    mw_text_add(&path, "/proc/self/task/%lu/stat", tid);
    return field(read_fields(path.chars, stat), FLAGS_FIELD) & KERNEL_WORKER_FLAGS;
}

static void note_if_stranger(const char *name, void *context)
{
    struct strangers *strangers = context;
    uint64_t tid;
    if (!mw_text_number(&name, &tid) || tid == mw_process.pid || mw_is_drain(tid) || mw_roster_has(tid))
        return;
    if (strangers->count < MOST_STRANGERS && !is_kernel_worker(tid))
        strangers->tids[strangers->count++] = tid;
}

/* A thread that is starting or ending is a stranger for a moment, so only those met twice count. */
static void count_unseen(bool suspected)
{
    static struct strangers before;
    struct strangers now = { .count = 0 };
    unsigned unseen = 0;
    if (suspected)
        mw_sys_list_folder("/proc/self/task", note_if_stranger, &now);
    for (unsigned i = 0; i < now.count; i++)
        for (unsigned j = 0; j < before.count; j++)
            unseen += now.tids[i] == before.tids[j];
    before = now;
    mw_checkpoint_count_unseen(unseen);
}

void mw_census(void)
{
    char stat[STAT_BYTES];
    unsigned live = retire_vanished();
    const char *fields = read_fields("/proc/self/stat", stat);
    if (!fields)
        return;
    uint64_t threads = field(fields, THREADS_FIELD);
    /* The program's last thread left by the bare system call, which would have ended the process but for us.
     */
    if (fields[1] == 'Z' && threads == 1 + mw_drains_count()) {
        mw_checkpoint_end(MW_END_EXIT);
        mw_syscall(SYS_exit_group, WEXITSTATUS(field(fields, EXIT_CODE_FIELD)));
    }
    count_unseen(threads > live + mw_drains_count());
}
