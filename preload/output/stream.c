#include "output/stream.h"

#include "os/descriptor.h"
#include "os/sys.h"
#include "output/folder.h"
#include "runtime/settings.h"

#include <fcntl.h>
#include <sys/resource.h>

static_assert(offsetof(struct mw_stream, records) - offsetof(struct mw_stream, file_header) ==
                  sizeof(struct mw_file_header) + sizeof(struct mw_chunk_header),
              "headers must adjoin the records");

static uint64_t pid, key, thread_bytes;
static int error;
static bool closed, shared;
static unsigned keepers;
/* Not 0 on a thread that may keep files open. */
static thread_local unsigned keeper;

void mw_streams_begin(uint64_t image_pid, uint64_t image_key)
{
    pid = image_pid;
    key = image_key;
    thread_bytes = 0;
    error = 0;
    shared = false;
}

void mw_streams_close(void)
{
    MW_STORE(closed, true);
}

int mw_streams_error(void)
{
    return MW_LOAD(error);
}

uint64_t mw_streams_thread_bytes(void)
{
    return MW_LOAD(thread_bytes);
}

void mw_streams_keep_open_here(void)
{
    keeper = ++keepers;
}

static int open_file(const struct mw_stream *stream)
{
    MW_TEXT(name, 64);
    mw_text_add(&name, "%lu-%016lx", pid, key);
    if (stream->number)
        mw_text_add(&name, "-t%u", stream->number - 1);
    mw_text_add(&name, MW_FILE_SUFFIX);
    int fd = mw_folder_open(name.chars, O_WRONLY | O_APPEND | (stream->file_bytes ? 0 : O_CREAT | O_EXCL));
    if (fd >= 0 && MW_LOAD(shared))
        mw_syscall(SYS_fchmod, fd, 0666);
    return fd;
}

void mw_stream_share(struct mw_stream *stream)
{
    MW_STORE(shared, true);
    int fd = stream->file_bytes ? open_file(stream) : -1;
    if (fd >= 0)
        mw_syscall(SYS_close, fd);
}

/* A write past the size limit would raise SIGXFSZ in the host. */
static int check_size(const struct mw_stream *stream, size_t bytes)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    mw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    if (stream->file_bytes + bytes > limit.rlim_cur)
        return -EFBIG;
    uint64_t total = mw_streams_thread_bytes() + (stream->number ? 0 : stream->file_bytes) + bytes;
    /* Past the cap, the process file may still say why the recording stops. */
    bool last_words = !stream->number && mw_streams_error();
    return total > mw_setting_number(MW_SET_MAX_MB) << 20 && !last_words ? MW_STREAMS_CAPPED : 0;
}

static int append(struct mw_stream *stream, const void *data, size_t bytes)
{
    bool kept = keeper && stream->kept_fd_owner == keeper;
    int fd = kept ? stream->kept_fd : open_file(stream);
    if (fd < 0)
        return fd;
    int err = mw_sys_write_all(fd, data, bytes);
    if (err)
        mw_syscall(SYS_ftruncate, fd, stream->file_bytes);
    if (keeper && (kept || mw_descriptor_may_keep(fd))) {
        stream->kept_fd = fd;
        stream->kept_fd_owner = keeper;
    } else {
        mw_syscall(SYS_close, fd);
    }
    return err;
}

void mw_stream_flush(struct mw_stream *stream)
{
    if (stream->used && !MW_LOAD(closed) && !(stream->number && mw_streams_error())) {
        stream->file_header = (struct mw_file_header){ .version = MW_FORMAT_VERSION };
        memcpy(stream->file_header.magic, MW_FORMAT_MAGIC, sizeof(stream->file_header.magic));
        stream->chunk_header =
            (struct mw_chunk_header){ stream->used, mw_checksum(stream->records, stream->used) };
        size_t from = stream->file_bytes ? offsetof(struct mw_stream, chunk_header)
                                         : offsetof(struct mw_stream, file_header);
        size_t bytes = offsetof(struct mw_stream, records) + stream->used - from;
        int err = check_size(stream, bytes);
        if (!err)
            err = append(stream, (const char *)stream + from, bytes);
        if (err == -EMFILE &&
            stream->used < MW_STREAM_BYTES / 2) /* the drain thread has a table of its own */
            return;
        if (err) {
            MW_STORE(error, err);
        } else {
            stream->file_bytes += bytes;
            __atomic_add_fetch(&thread_bytes, stream->number ? bytes : 0, __ATOMIC_RELAXED);
        }
    }
    stream->used = 0;
    stream->codec.seen = 0;
}

void mw_stream_add(struct mw_stream *stream, enum mw_record_kind kind, const void *record, size_t fields,
                   const char *text)
{
    size_t text_bytes = text ? strnlen(text, MW_MAX_TEXT_BYTES) : 0;
    if (stream->used + MW_RECORD_ROOM(fields, text_bytes) > MW_STREAM_BYTES)
        mw_stream_flush(stream);
    uint8_t *end =
        mw_encode(&stream->codec, stream->records + stream->used, kind, record, fields, text, text_bytes);
    stream->used = end - stream->records;
}
