/* Reads the records of one file of a recording, a chunk at a time. */
#ifndef MW_READER_H
#define MW_READER_H

#include "mw_codec.h"

enum mw_read_result {
    MW_READ_WHOLE,
    MW_READ_DAMAGED, /* cut or corrupt: the records before the damage were delivered */
    MW_READ_FOREIGN,
    MW_READ_OTHER_VERSION,
    MW_READ_REFUSED, /* see errno */
};

/* Returns false to stop early. */
typedef bool mw_record_visitor(const struct mw_decoded *record, void *context);

/*
 * Reads no further than *bytes, and leaves there how many were sound. Passing that back gives the same
 * records again while the file is still growing.
 */
enum mw_read_result mw_read_file(const char *path, uint64_t *bytes, mw_record_visitor *visit, void *context);

#endif
