#include "report/format.h"

#define FLAGS JSON_REAL_PRECISION(12)

static int put_bytes(const char *bytes, size_t count, void *out)
{
    return fwrite_unlocked(bytes, 1, count, out) == count ? 0 : -1;
}

/* Opens an object and writes all its members but one, which the caller adds. */
static void write_all_but(const json_t *object, const char *key, FILE *out)
{
    json_auto_t *rest = json_copy((json_t *)object);
    json_object_del(rest, key);
    fputc('{', out);
    json_dump_callback(rest, put_bytes, out, FLAGS | JSON_EMBED);
}

/* Most of a large report is the same frames over and over, so each is encoded once. */
static void write_object(const json_t *object, GHashTable *frame_texts, FILE *out)
{
    write_all_but(object, "stack", out);
    fputs(", \"stack\": [", out);
    const json_t *stack = json_object_get(object, "stack");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        json_t *frame = json_array_get(stack, i);
        char *text = g_hash_table_lookup(frame_texts, frame);
        if (!text) {
            text = json_dumps(frame, FLAGS | JSON_ENCODE_ANY);
            g_hash_table_insert(frame_texts, frame, text);
        }
        fputs(i ? ", " : "", out);
        fputs(text, out);
    }
    fputs("]}", out);
}

/* One object a line: a fraction of the size of full indentation, and a committed baseline diffs by object. */
void mw_json_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    g_autoptr(GHashTable) frame_texts = g_hash_table_new_full(nullptr, nullptr, nullptr, free);
    const json_t *objects = json_object_get(document, "objects");
    size_t count = mw_format_listed(objects, options, SIZE_MAX);
    write_all_but(document, "objects", out);
    fputs(",\n\"objects\": [", out);
    for (size_t i = 0; i < count && !ferror(out); i++) {
        fputs(i ? ",\n" : "\n", out);
        write_object(json_array_get(objects, i), frame_texts, out);
    }
    fputs("\n]}\n", out);
}
