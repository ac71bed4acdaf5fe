/*
 * Reports on the input, which is a recording's files in a row. Chunks get their lengths and checksums put
 * right, so that changes reach the records; a header whose reserved word is set leaves its file as it is.
 */
#include "mw_codec.h"
#include "report/format.h"
#include "scratch.h"

#define MAX_FILES 12
#define HOST SCRATCH "/run/host"

static void repair_chunks(uint8_t *file, size_t bytes)
{
    struct mw_file_header header = { .reserved = 0 };
    struct mw_chunk_header chunk = { 0, 0 };
    memcpy(&header, file, MIN(bytes, sizeof(header)));
    for (size_t at = sizeof(header); !header.reserved && at + sizeof(chunk) <= bytes; at += chunk.bytes) {
        uint8_t *place = file + at;
        memcpy(&chunk, place, sizeof(chunk));
        at += sizeof(chunk);
        chunk.bytes = MIN(chunk.bytes, bytes - at);
        chunk.checksum = mw_checksum(file + at, chunk.bytes);
        memcpy(place, &chunk, sizeof(chunk));
    }
}

static void write_file(const uint8_t *data, size_t bytes, unsigned *processes, unsigned number)
{
    const size_t first_record = sizeof(struct mw_file_header) + sizeof(struct mw_chunk_header);
    bool is_process = bytes > first_record && data[first_record] == MW_RECORD_PROCESS;
    *processes += is_process;
    g_autofree char *thread = is_process ? g_strdup("") : g_strdup_printf("-t%u", number);
    g_autofree char *path =
        g_strdup_printf(HOST "/%u-%016x%s" MW_FILE_SUFFIX, *processes, *processes, thread);
    g_autoptr(GByteArray) copy = g_byte_array_append(g_byte_array_new(), data, bytes);
    repair_chunks(copy->data, bytes);
    g_assert_true(
        g_file_set_contents_full(path, (char *)copy->data, bytes, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

static void write_recording(const uint8_t *data, const uint8_t *end)
{
    unsigned processes = 0;
    g_mkdir_with_parents(HOST, 0700);
    for (unsigned number = 0; data < end && number < MAX_FILES; number++) {
        const uint8_t *next = memmem(data + 1, end - data - 1, MW_FORMAT_MAGIC, strlen(MW_FORMAT_MAGIC));
        write_file(data, (next ? next : end) - data, &processes, number);
        data = next ? next : end;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    g_autoptr(GError) error = nullptr;
    struct mw_profile_options options = { .nodes = size % 2 ? 4 : 0 };
    write_recording(data, data + size);
    json_t *document = mw_document_load(SCRATCH, &options, &error);
    g_assert_true(!document != !error);
    if (document) {
        mw_json_write(document, &(struct mw_format_options){ 0 }, sink);
        mw_text_write(document, &(struct mw_format_options){ 0 }, sink);
    }
    json_decref(document);
    remove_tree(SCRATCH);
    return 0;
}
