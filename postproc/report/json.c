#include "report/format.h"

#define FLAGS JSON_REAL_PRECISION(12)

static int put_bytes(const char *bytes, size_t count, void *out)
{
    return fwrite_unlocked(bytes, 1, count, out) == count ? 0 : -1;
}

/* One object a line: a fraction of the size of full indentation, and a committed baseline diffs by object. */
void mw_json_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    json_auto_t *head = json_copy((json_t *)document);
    json_object_del(head, "objects");
    char *text = json_dumps(head, FLAGS | JSON_EMBED);
    fprintf(out, "{%s,\n\"objects\": [", text);
    free(text);
    const json_t *objects = json_object_get(document, "objects");
    size_t count = options->top ? MIN(options->top, json_array_size(objects)) : json_array_size(objects);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "\n", out);
        if (json_dump_callback(json_array_get(objects, i), put_bytes, out, FLAGS) != 0)
            return;
    }
    fputs("\n]}\n", out);
}
