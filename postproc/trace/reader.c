#include "trace/reader.h"

#include <glib.h>
#include <stdio.h>

static enum mw_read_result read_header(FILE *file)
{
    struct mw_file_header header;
    size_t got = fread(&header, 1, sizeof(header), file);
    if (memcmp(header.magic, MW_FORMAT_MAGIC, MIN(got, sizeof(header.magic))) != 0)
        return MW_READ_FOREIGN;
    if (got < sizeof(header))
        return MW_READ_DAMAGED;
    return header.version == MW_FORMAT_VERSION ? MW_READ_WHOLE : MW_READ_OTHER_VERSION;
}

static bool read_chunk(FILE *file, GByteArray *chunk)
{
    struct mw_chunk_header header;
    if (fread(&header, sizeof(header), 1, file) != 1 || !header.bytes || header.bytes > MW_MAX_CHUNK_BYTES)
        return false;
    g_byte_array_set_size(chunk, header.bytes);
    return fread(chunk->data, header.bytes, 1, file) == 1 &&
           mw_checksum(chunk->data, header.bytes) == header.checksum;
}

static bool at_end(FILE *file)
{
    int next = getc(file);
    return next == EOF || ungetc(next, file) == EOF;
}

/* Reading never resumes after damage: a lost THREAD record would give samples to the wrong thread. */
static enum mw_read_result read_chunks(FILE *file, uint64_t limit, uint64_t *sound, mw_record_visitor *visit,
                                       void *context)
{
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    struct mw_codec codec;
    *sound = sizeof(struct mw_file_header);
    while (*sound < limit && !at_end(file)) {
        if (!read_chunk(file, chunk))
            return MW_READ_DAMAGED;
        *sound += sizeof(struct mw_chunk_header) + chunk->len;
        codec.seen = 0;
        for (const uint8_t *at = chunk->data, *end = at + chunk->len; at < end;) {
            struct mw_decoded record;
            if (!mw_decode(&codec, &at, end, &record))
                return MW_READ_DAMAGED;
            if (!visit(&record, context))
                return MW_READ_WHOLE;
        }
    }
    return MW_READ_WHOLE;
}

enum mw_read_result mw_read_file(const char *path, uint64_t *bytes, mw_record_visitor *visit, void *context)
{
    uint64_t limit = *bytes;
    *bytes = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return MW_READ_REFUSED;
    enum mw_read_result result = read_header(file);
    if (result == MW_READ_WHOLE)
        result = read_chunks(file, limit, bytes, visit, context);
    fclose(file);
    return result;
}
