/* One file of the recording, written a chunk at a time. The caller serialises the use of a stream. */
#ifndef MW_OUTPUT_STREAM_H
#define MW_OUTPUT_STREAM_H

#include "mw_codec.h"

#define MW_STREAM_BYTES (48u << 10)
/* The error for reaching MEMWATCH_MAX_MB; no system call returns it. */
#define MW_STREAMS_CAPPED (-5000)

/* Ready for use when zero, apart from `number`. */
struct mw_stream {
    unsigned number; /* 0 for the process file, else the thread file's number + 1 */
    unsigned used;
    uint64_t file_bytes;
    unsigned kept_fd_owner; /* which drain thread has `kept_fd` in its private table */
    int kept_fd;
    struct mw_codec codec;
    struct mw_file_header file_header; /* these three are adjacent so that one write takes them */
    struct mw_chunk_header chunk_header;
    uint8_t records[MW_STREAM_BYTES];
};

void mw_stream_add(struct mw_stream *stream, enum mw_record_kind kind, const void *record, size_t fields,
                   const char *text);
#define MW_STREAM_ADD(stream, kind, record, text)                                                            \
    mw_stream_add(stream, kind, &(record), MW_FIELDS(record), text)
void mw_stream_flush(struct mw_stream *stream);

/* Starts a new image's files. */
void mw_streams_begin(uint64_t pid, uint64_t key);
/* From now on nothing is written, and no system call made. */
void mw_streams_close(void);
/* The error that stopped a write, or 0. Only the process file is written after one. */
int mw_streams_error(void);
uint64_t mw_streams_thread_bytes(void);
/* Lets the image go on writing this stream under another user id. */
void mw_stream_share(struct mw_stream *stream);
/* Called by a thread whose descriptors the host cannot see, which may therefore keep files open. */
void mw_streams_keep_open_here(void);

#endif
