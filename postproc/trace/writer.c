#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#define CHUNK_BYTES 65536

struct mw_writer {
    int fd, error;
    uint64_t file_bytes;
    size_t used;
    struct mw_codec codec;
    uint8_t chunk[CHUNK_BYTES];
};

static void write_all(struct mw_writer *writer, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes && !writer->error;) {
        ssize_t written = write(writer->fd, (const char *)data + done, bytes - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            writer->error = -errno;
    }
    writer->file_bytes += bytes;
}

static void end_chunk(struct mw_writer *writer)
{
    if (!writer->used)
        return;
    struct mw_chunk_header header = { writer->used, mw_checksum(writer->chunk, writer->used) };
    write_all(writer, &header, sizeof(header));
    write_all(writer, writer->chunk, writer->used);
    writer->used = 0;
    writer->codec.seen = 0;
}

int mw_writer_open(const char *host_dir, uint64_t pid, uint64_t key, int thread_file, struct mw_writer **out)
{
    g_autofree char *thread = thread_file < 0 ? g_strdup("") : g_strdup_printf("-t%d", thread_file);
    g_autofree char *path =
        g_strdup_printf("%s/%" PRIu64 "-%016" PRIx64 "%s" MW_FILE_SUFFIX, host_dir, pid, key, thread);
    if (g_mkdir_with_parents(host_dir, 0700))
        return -errno;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;

    struct mw_file_header header = { .version = MW_FORMAT_VERSION };
    memcpy(header.magic, MW_FORMAT_MAGIC, sizeof(header.magic));
    *out = g_new0(struct mw_writer, 1);
    (*out)->fd = fd;
    write_all(*out, &header, sizeof(header));
    return 0;
}

void mw_writer_put(struct mw_writer *writer, enum mw_record_kind kind, const void *record, size_t field_count,
                   const char *text)
{
    size_t text_bytes = text ? strnlen(text, MW_MAX_TEXT_BYTES) : 0;
    if (writer->used + MW_RECORD_ROOM(field_count, text_bytes) > CHUNK_BYTES)
        end_chunk(writer);
    uint8_t *at = writer->chunk + writer->used;
    writer->used += mw_encode(&writer->codec, at, kind, record, field_count, text, text_bytes) - at;
}

int mw_writer_close(struct mw_writer *writer, uint64_t *bytes)
{
    if (!writer)
        return 0;
    end_chunk(writer);
    int err = writer->error;
    if (close(writer->fd) && !err)
        err = -errno;
    if (bytes)
        *bytes += writer->file_bytes;
    g_free(writer);
    return err;
}
