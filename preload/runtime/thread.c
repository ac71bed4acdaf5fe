#include "runtime/thread.h"

#include "heap/ranges.h"
#include "heap/track.h"
#include "output/journal.h"
#include "runtime/drain.h"
#include "runtime/policy.h"
#include "runtime/process.h"
#include "runtime/slots.h"
#include "runtime/stacks.h"
#include "source/settle.h"

#include <pthread.h>
#include <sys/prctl.h>

/* Stand-ins that have a state and nothing else. */
static alignas(struct mw_thread) int unknown = MW_THREAD_UNKNOWN, ignored = MW_THREAD_IGNORED;

thread_local struct mw_thread *mw_self = (struct mw_thread *)&unknown;
/* Outside the state, which a fork wipes. */
static thread_local struct mw_stack own_stack;

static pthread_key_t exit_key;

void mw_thread_ignore(void)
{
    mw_self = (struct mw_thread *)&ignored;
}

struct aside {
    struct mw_thread *self;
    void (*work)(struct mw_thread *, void *);
    void *argument;
};

static void run_aside(void *argument)
{
    struct aside *aside = argument;
    aside->work(aside->self, aside->argument);
}

struct mw_aside_time *mw_thread_open_aside_time(struct mw_thread *self)
{
    struct mw_aside_time *time = &self->aside_times[self->asides++ % MW_ASIDE_TIMES];
    MW_STORE(time->from, mw_arch_ticks());
    MW_STORE(time->until, UINT64_MAX);
    return time;
}

void mw_aside(struct mw_thread *self, void (*work)(struct mw_thread *, void *), void *argument)
{
    if (MW_LOAD(mw_process.phase) >= MW_FINISHED)
        return;
    uint64_t mask = mw_sys_block_signals();
    /* Threads made by a raw clone may share this state. */
    if (!__atomic_exchange_n(&self->aside, 1, __ATOMIC_ACQUIRE)) {
        int host_errno = errno;
        struct mw_thread *before = mw_self;
        struct aside aside = { self, work, argument };
        struct mw_aside_time *time = mw_thread_open_aside_time(self);
        mw_thread_ignore();
        mw_arch_call_on_stack(run_aside, &aside, self->aside_stack + sizeof(self->aside_stack));
        MW_STORE(time->until, mw_arch_ticks());
        mw_self = before;
        errno = host_errno;
        MW_STORE(self->aside, 0);
    }
    mw_sys_restore_signals(mask);
}

bool mw_thread_was_aside(const struct mw_thread *thread, uint64_t ticks)
{
    /* `until` first: one that has just been opened then comes with its own `from`. */
    for (const struct mw_aside_time *time = thread->aside_times; time < thread->aside_times + MW_ASIDE_TIMES;
         time++)
        if (ticks <= MW_LOAD(time->until) && ticks >= MW_LOAD(time->from))
            return true;
    return false;
}

static void settle(struct mw_thread *thread, void *)
{
    mw_lock(&thread->lock);
    mw_settle(thread);
    mw_unlock(&thread->lock);
}

void mw_thread_settle_aside(struct mw_thread *self)
{
    if (MW_LOAD(mw_process.phase) >= MW_FINISHED)
        mw_thread_ignore();
    else
        mw_aside(self, settle, nullptr);
}

void mw_thread_add(struct mw_thread *self, enum mw_record_kind kind, const void *record, size_t fields)
{
    mw_lock(&self->lock);
    mw_stream_add(&self->stream, kind, record, fields, nullptr);
    mw_unlock(&self->lock);
}

struct mw_thread *mw_thread_claim(const struct mw_birth *birth)
{
    struct mw_thread *self = mw_roster_take();
    if (!self)
        return nullptr;
    self->stream.number = self->index + 1;
    mw_epochs_turn(&self->epochs, self->index);
    self->stack = own_stack = birth->stack;
    self->storm = 0;
    mw_trails_abandon(&self->trails);
    self->decoder.thread_pointer = mw_arch_thread_pointer();
    self->identity = (struct mw_thread_record){ mw_now_ns(),        birth->serial,  birth->slot,
                                                self->identity.tid, birth->routine, birth->flags };
    return self;
}

void mw_thread_announce(struct mw_thread *self, const struct mw_birth *birth, int source_err)
{
    if (source_err)
        self->identity.flags |= MW_THREAD_UNSAMPLED;
    if (mw_source && mw_touches_open(&self->touches))
        self->identity.flags |= MW_THREAD_NO_TOUCHES;
    mw_lock(&self->lock);
    MW_STREAM_ADD(&self->stream, MW_RECORD_THREAD, self->identity, nullptr);
    self->affinity.cpus = 0;
    MW_STORE(self->live, true);
    mw_unlock(&self->lock);
    mw_policy_record_inherited(self);
    mw_stacks_add(self, birth);
    pthread_setspecific(exit_key, self);
}

static void open_and_announce(struct mw_thread *self, void *birth)
{
    static bool complained;
    MW_TEXT(why, 512);
    int err = mw_source ? mw_source->open(self, &why) : 0;
    if (err && !__atomic_exchange_n(&complained, true, __ATOMIC_RELAXED))
        mw_note(MW_NOTE_WARNING, "some threads were not sampled: %s", why.chars);
    mw_thread_announce(self, birth, err);
    mw_drain_provide_for(mw_threads_count());
}

void mw_thread_begin(const struct mw_birth *birth)
{
    mw_thread_ignore();
    struct mw_thread *self = MW_LOAD(mw_process.phase) == MW_RECORDING ? mw_thread_claim(birth) : nullptr;
    if (!self)
        return;
    mw_aside(self, open_and_announce, (void *)birth);
    MW_STORE(self->state, MW_THREAD_READY);
    mw_self = self;
}

static void close_events(struct mw_thread *thread)
{
    struct mw_sampler *sampler = &thread->sampler;
    if (mw_source && mw_source->close && !(thread->identity.flags & MW_THREAD_UNSAMPLED))
        mw_source->close(thread);
    for (unsigned i = 0; i < MW_SAMPLER_RINGS; i++)
        mw_ring_unmap(&sampler->rings[i]);
    memset(sampler, 0, sizeof(*sampler));
    mw_touches_close(&thread->touches);
}

void mw_thread_retire(struct mw_thread *thread, const char *name)
{
    mw_lock(&thread->lock);
    mw_settle_last(thread);
    struct mw_thread_end_record end = { mw_now_ns(), name ? mw_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) : 0 };
    MW_STREAM_ADD(&thread->stream, MW_RECORD_THREAD_END, end, name);
    MW_STORE(thread->live, false);
    close_events(thread);
    mw_unlock(&thread->lock);
    mw_stacks_remove(thread);
    mw_slot_end(thread->identity.slot);
}

static void retire_self(struct mw_thread *self, void *)
{
    char name[17] = "";
    mw_syscall(SYS_prctl, PR_GET_NAME, name);
    mw_thread_retire(self, name);
}

/* A key's destructor, so it also runs after pthread_exit and cancellation. */
static void thread_ends(void *)
{
    struct mw_thread *self = mw_thread_ready();
    mw_thread_ignore();
    if (!self)
        return;
    mw_aside(self, retire_self, nullptr);
    /* Only now is the private stack free for the next thread. */
    if (!self->live)
        mw_roster_release(self);
}

static void adopt(void)
{
    mw_thread_ignore();
    mw_heap.stamped = true;
    struct mw_birth birth = { .flags = MW_THREAD_ADOPTED, .stack = mw_stack_guess(), .stack_is_ours = true };
    if (mw_slot_adopt(&birth))
        mw_thread_begin(&birth);
}

struct mw_thread *mw_thread_prepare(void)
{
    if (mw_self->state == MW_THREAD_WIPED) {
        mw_process_after_fork();
    } else if (mw_self->state == MW_THREAD_UNKNOWN) {
        int phase = MW_LOAD(mw_process.phase);
        if (phase == MW_UNSTARTED)
            mw_process_start();
        else if (phase > MW_RECORDING)
            mw_thread_ignore();
        else if (phase == MW_RECORDING && mw_process_is_ours())
            adopt();
    }
    return mw_self->state == MW_THREAD_READY ? mw_self : nullptr;
}

bool mw_threads_start(void)
{
    return mw_roster_start() && !pthread_key_create(&exit_key, thread_ends);
}

void mw_threads_settle_all(void)
{
    for (unsigned i = 0; i < mw_threads_count(); i++)
        settle(mw_threads_at(i), nullptr);
}

struct mw_birth mw_threads_after_fork(void)
{
    mw_roster_after_fork();
    return (struct mw_birth){ .stack = own_stack };
}
