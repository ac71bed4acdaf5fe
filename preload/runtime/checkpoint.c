#include "runtime/checkpoint.h"

#include "output/folder.h"
#include "output/journal.h"
#include "runtime/process.h"
#include "runtime/settings.h"
#include "source/settle.h"
#include "unwind/modules.h"
#include "unwind/totals.h"

#define PASSING_THROUGH_NS 3000000

static struct mw_lock lock;
static uint64_t threads_unseen;
/* An exec is under way, which would cut a write short. */
static bool leaving;
static bool access_kept;

static void for_each_thread(void (*visit)(struct mw_thread *))
{
    for (unsigned i = 0; i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        mw_lock(&thread->lock);
        visit(thread);
        mw_unlock(&thread->lock);
    }
}

static void flush_thread(struct mw_thread *thread)
{
    mw_stream_flush(&thread->stream);
}

static void silence_thread(struct mw_thread *thread)
{
    if (thread->live && mw_source && mw_source->silence && !(thread->identity.flags & MW_THREAD_UNSAMPLED))
        mw_source->silence(thread);
}

static void share_thread(struct mw_thread *thread)
{
    mw_stream_share(&thread->stream);
}

/* The process file comes last, so that it names everything the thread files refer to. */
static void write_all(bool last)
{
    for_each_thread(flush_thread);
    mw_modules_refresh();
    mw_modules_write();
    mw_totals_write(last);
    mw_journal_flush();
}

static void finish(void)
{
    for_each_thread(silence_thread);
    mw_streams_close();
    MW_STORE(mw_process.phase, MW_FINISHED);
}

static void stop(const char *reason)
{
    for_each_thread(mw_settle_last);
    write_all(true);
    int err = mw_streams_error();
    if (err == MW_STREAMS_CAPPED)
        mw_note(MW_NOTE_INCOMPLETE,
                "recording stopped at its cap of %lu MB. Raise MEMWATCH_MAX_MB or lower MEMWATCH_RATE.",
                mw_setting_number(MW_SET_MAX_MB));
    else if (err)
        mw_note(MW_NOTE_INCOMPLETE,
                "recording stopped because a file could not be written (%s). Choose another MEMWATCH_OUT.",
                mw_text_error(err));
    else if (reason)
        mw_note(MW_NOTE_INCOMPLETE, "recording stopped: %s", reason);
    mw_journal_flush();
    finish();
}

static bool enter(void)
{
    mw_lock(&lock);
    if (MW_LOAD(mw_process.phase) == MW_RECORDING)
        return true;
    mw_unlock(&lock);
    return false;
}

void mw_checkpoint(void)
{
    if (!enter())
        return;
    if (!leaving)
        write_all(false);
    if (mw_streams_error())
        stop(nullptr);
    mw_unlock(&lock);
}

void mw_checkpoint_stop(const char *reason)
{
    if (!enter())
        return;
    stop(reason);
    mw_unlock(&lock);
}

void mw_checkpoint_count_unseen(uint64_t threads)
{
    if (threads > MW_LOAD(threads_unseen))
        MW_STORE(threads_unseen, threads);
}

/* A child forked only to run another program has nothing to tell, and a build forks thousands. */
static bool is_passing_through(void)
{
    return !mw_journal_has_file() && mw_threads_count() == 1 && !mw_threads_at(0)->stream.file_bytes &&
           mw_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < PASSING_THROUGH_NS;
}

static void write_end(enum mw_end_kind kind)
{
    if (kind != MW_END_WITHDRAWN) {
        for_each_thread(mw_settle_last);
        write_all(true);
    }
    struct mw_end_record record = { mw_now_ns(), kind, MW_LOAD(threads_unseen), mw_streams_thread_bytes() };
    if (mw_streams_error()) {
        stop(nullptr);
        return;
    }
    MW_JOURNAL_ADD(MW_RECORD_END, record, nullptr);
    mw_journal_flush();
}

static void end(void *argument)
{
    enum mw_end_kind kind = *(enum mw_end_kind *)argument;
    if (!enter())
        return;
    if (kind == MW_END_EXIT || !is_passing_through())
        write_end(kind);
    leaving = kind == MW_END_EXEC;
    if (kind == MW_END_EXIT)
        finish();
    mw_unlock(&lock);
}

void mw_checkpoint_end(enum mw_end_kind kind)
{
    if (mw_process_is_ours())
        mw_process_aside(end, &kind);
}

void mw_checkpoint_keep_access(void)
{
    if (!enter())
        return;
    bool may_change_user = !mw_syscall(SYS_geteuid);
    if (!access_kept || mw_folder_held() < 0) {
        mw_folder_hold(may_change_user);
        if (may_change_user) {
            for_each_thread(share_thread);
            mw_journal_share();
        }
    }
    access_kept = true;
    mw_unlock(&lock);
}

void mw_checkpoint_after_fork(void)
{
    mw_lock_reset(&lock);
    threads_unseen = 0;
    leaving = access_kept = false;
}
