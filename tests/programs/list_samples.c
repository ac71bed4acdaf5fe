/* Prints the samples in a recording's thread files: tid, time, address, data_src, latency, ip. */
#include "mw_codec.h"

#include <inttypes.h>
#include <stdio.h>

static bool list_chunk(const uint8_t *at, const uint8_t *end, uint64_t *tid)
{
    static struct mw_codec codec;
    struct mw_decoded record;
    codec.seen = 0;
    while (at < end) {
        if (!mw_decode(&codec, &at, end, &record))
            return false;
        const struct mw_sample_record *s = record.fields;
        if (record.kind == MW_RECORD_THREAD)
            *tid = ((const struct mw_thread_record *)record.fields)->tid;
        if (record.kind == MW_RECORD_SAMPLE)
            printf("%" PRIu64 " %" PRIu64 ".%09" PRIu64 " %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIx64 "\n",
                   *tid, s->time_ns / 1000000000, s->time_ns % 1000000000, s->address, s->data_src,
                   s->latency, s->ip);
    }
    return true;
}

static bool list_file(const char *path)
{
    static uint8_t chunk[MW_MAX_CHUNK_BYTES];
    struct mw_chunk_header header;
    uint64_t tid = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool whole = fseek(file, sizeof(struct mw_file_header), SEEK_SET) == 0;
    while (whole && fread(&header, sizeof(header), 1, file) == 1)
        whole = header.bytes <= sizeof(chunk) && fread(chunk, header.bytes, 1, file) == 1 &&
                list_chunk(chunk, chunk + header.bytes, &tid);
    fclose(file);
    return whole;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!list_file(argv[i]))
            return 1;
    return 0;
}
