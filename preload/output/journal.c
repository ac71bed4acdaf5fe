#include "output/journal.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/text.h"
#include "runtime/process.h"

#include <signal.h>
#include <unistd.h>

#define MESSAGE_BYTES 1536
#define EARLY_NOTES 16

static struct mw_stream stream;
static struct mw_lock lock;
static bool begun, quiet;
static unsigned early_count;
static struct {
    struct mw_note_record record;
    char text[MESSAGE_BYTES];
} early[EARLY_NOTES];

void mw_journal_add(enum mw_record_kind kind, const void *record, size_t fields, const char *text)
{
    if (MW_LOAD(mw_process.phase) == MW_PLACING)
        return;
    mw_lock(&lock);
    mw_stream_add(&stream, kind, record, fields, text);
    mw_unlock(&lock);
}

static void add_note(enum mw_note_level level, const struct mw_text *text)
{
    struct mw_note_record record = { mw_now_ns(), level };
    if (begun) {
        MW_JOURNAL_ADD(MW_RECORD_NOTE, record, text->chars);
    } else if (early_count < EARLY_NOTES) {
        early[early_count].record = record;
        memcpy(early[early_count++].text, text->chars, text->length + 1);
    }
}

static void print(const struct mw_text *text)
{
    if (quiet)
        return;
    MW_TEXT(line, MESSAGE_BYTES + 16);
    mw_text_add(&line, "memwatch: %s\n", text->chars);
    for (size_t i = 0; i + 1 < line.length; i++)
        if ((unsigned char)line.chars[i] < ' ')
            line.chars[i] = '?';
    /* The signal that a closed pipe or a size limit raises is ours, and the host must not get it. */
    int err = mw_sys_write_all(STDERR_FILENO, line.chars, line.length);
    uint64_t raised = 1u << ((err == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
    struct timespec no_wait = { 0, 0 };
    if (err == -EPIPE || err == -EFBIG)
        mw_syscall(SYS_rt_sigtimedwait, &raised, 0, &no_wait, sizeof(raised));
}

#define FORMAT_MESSAGE(text, format)                                                                         \
    MW_TEXT(text, MESSAGE_BYTES);                                                                            \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    mw_text_add_list(&(text), format, arguments);                                                            \
    va_end(arguments)

void mw_note(enum mw_note_level level, const char *format, ...)
{
    FORMAT_MESSAGE(text, format);
    add_note(level, &text);
}

void mw_say(const char *format, ...)
{
    FORMAT_MESSAGE(text, format);
    print(&text);
}

void mw_complain(const char *format, ...)
{
    FORMAT_MESSAGE(text, format);
    print(&text);
    add_note(MW_NOTE_WARNING, &text);
}

void mw_journal_keep_quiet(void)
{
    quiet = true;
}

void mw_journal_begin(const struct mw_process_record *process, const char *executable)
{
    MW_JOURNAL_ADD(MW_RECORD_PROCESS, *process, executable);
    for (unsigned i = 0; i < early_count; i++)
        MW_JOURNAL_ADD(MW_RECORD_NOTE, early[i].record, early[i].text);
    early_count = 0;
    begun = true;
}

bool mw_journal_has_file(void)
{
    return MW_LOAD(stream.file_bytes);
}

void mw_journal_flush(void)
{
    mw_lock(&lock);
    mw_stream_flush(&stream);
    mw_unlock(&lock);
}

void mw_journal_share(void)
{
    mw_lock(&lock);
    mw_stream_share(&stream);
    mw_unlock(&lock);
}

void mw_journal_reset(void)
{
    mw_lock_reset(&lock);
    memset(&stream, 0, offsetof(struct mw_stream, codec.previous));
    begun = false;
    quiet = true;
}
