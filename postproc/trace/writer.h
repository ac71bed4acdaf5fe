/* Writes one file of a recording. mw_format.h says which files and records a recording needs. */
#ifndef MW_WRITER_H
#define MW_WRITER_H

#include "mw_codec.h"

struct mw_writer;

/*
 * Creates the process file, or thread file `thread_file` if that is not negative, in the host folder
 * (DIR/<run>/<host>), which is made if need be. Never overwrites. Returns 0 or -errno.
 */
int mw_writer_open(const char *host_dir, uint64_t pid, uint64_t key, int thread_file, struct mw_writer **out);

/* `text` may be nullptr, and is cut at MW_MAX_TEXT_BYTES. A failure to write is reported at close. */
void mw_writer_put(struct mw_writer *writer, enum mw_record_kind kind, const void *record, size_t field_count,
                   const char *text);

/* `record` points to the struct that goes with the kind. */
#define MW_WRITE(writer, kind, record, text) mw_writer_put(writer, kind, record, MW_FIELDS(*(record)), text)

/* Accepts nullptr. Adds the file's size to *bytes, unless that is nullptr. Returns 0 or the first -errno. */
int mw_writer_close(struct mw_writer *writer, uint64_t *bytes);

#endif
