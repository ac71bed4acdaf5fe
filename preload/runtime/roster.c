#include "runtime/roster.h"

#include "runtime/thread.h"

static struct roster {
    struct mw_thread *threads[MW_MAX_THREADS];
    uint32_t tids[MW_MAX_THREADS]; /* 0 where free; kept apart, since each state is a cache miss */
} *roster;
static unsigned count, mapped;
static struct mw_lock lock;

/* The first state with this id, or `end`. */
static unsigned index_of(uint64_t tid, unsigned end)
{
    unsigned index = 0;
    while (index < end && MW_LOAD(roster->tids[index]) != tid)
        index++;
    return index;
}

bool mw_roster_start(void)
{
    return (roster = mw_map(sizeof(*roster)));
}

static struct mw_thread *take(void)
{
    unsigned index = index_of(0, count);
    if (index == mapped) {
        if (mapped == MW_MAX_THREADS ||
            !(roster->threads[index] = mw_map_wiped_on_fork(sizeof(struct mw_thread))))
            return nullptr;
        mapped++;
    }
    struct mw_thread *thread = roster->threads[index];
    thread->index = index;
    thread->identity.tid = mw_syscall(SYS_gettid);
    MW_STORE(roster->tids[index], thread->identity.tid);
    if (index == count)
        MW_STORE(count, count + 1);
    return thread;
}

struct mw_thread *mw_roster_take(void)
{
    uint64_t mask = mw_sys_block_signals();
    mw_lock(&lock);
    struct mw_thread *thread = take();
    mw_unlock(&lock);
    mw_sys_restore_signals(mask);
    return thread;
}

void mw_roster_release(struct mw_thread *thread)
{
    MW_STORE(thread->identity.tid, 0);
    MW_STORE(roster->tids[thread->index], 0);
}

bool mw_roster_has(uint64_t tid)
{
    unsigned end = MW_LOAD(count);
    return index_of(tid, end) < end;
}

void mw_roster_after_fork(void)
{
    /* The kernel has done this already from Linux 4.14 on. */
    for (unsigned i = 0; i < count; i++)
        if (roster->threads[i]->identity.tid)
            mw_wipe(roster->threads[i], sizeof(struct mw_thread));
    count = 0;
    mw_lock_reset(&lock);
}

unsigned mw_threads_count(void)
{
    return MW_LOAD(count);
}

struct mw_thread *mw_threads_at(unsigned index)
{
    return roster->threads[index];
}
