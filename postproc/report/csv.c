/* One row an object, as RFC 4180 has it. An empty cell is a figure that could not be measured. */
#include "report/format.h"

#include <string.h>

/* `path` leads from the object to the value, through the first element of any array. */
static const struct column {
    const char *heading, *path[3];
    bool counts_samples;
} columns[] = {
    { "id", { "id" }, false },
    { "name", { "name" }, false },
    { "kind", { "kind" }, false },
    { "function", { "site", "function" }, false },
    { "file", { "site", "file" }, false },
    { "line", { "site", "line" }, false },
    { "allocations", { "allocations" }, false },
    { "bytes", { "bytes" }, false },
    { "samples", { "samples" }, true },
    { "loads", { "loads" }, true },
    { "stores", { "stores" }, true },
    { "local", { "local" }, true },
    { "remote", { "remote" }, true },
    { "unplaced", { "unplaced" }, true },
    { "hardware_remote", { "hardware_remote" }, true },
    { "hitm", { "hitm" }, true },
    { "mean_latency", { "latency", "mean" }, false },
    { "first_touch_file", { "first_touch", "file" }, false },
    { "first_touch_line", { "first_touch", "line" }, false },
    { "access_file", { "access_lines", "file" }, false },
    { "access_line", { "access_lines", "line" }, false },
    { "action", { "advice", "action" }, false },
    { "advice", { "advice", "summary" }, false },
};

static const json_t *value_in(const json_t *value, const struct column *column)
{
    for (const char *const *key = column->path; *key; key++)
        value = json_object_get(json_is_array(value) ? json_array_get(value, 0) : value, *key);
    return value;
}

/*
 * Spreadsheets run a cell that starts like a formula, quoted or not; an apostrophe before it keeps it text.
 * Where the locale's separator is a semicolon they ignore these quotes, and a cell starts after one too.
 */
static void put_text(FILE *out, const char *text)
{
    fputc('"', out);
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && strspn(at + strspn(at, " \""), "=+-@"))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void put_cell(FILE *out, const json_t *value)
{
    if (json_is_string(value))
        put_text(out, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.1f", json_real_value(value));
    fputc(',', out);
}

static void put_row(FILE *out, const json_t *run, const json_t *object)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        put_cell(out, columns[i].counts_samples && !mw_json_saw_accesses(run)
                          ? nullptr
                          : value_in(object, &columns[i]));
    if (mw_json_placed(object) > 0)
        fprintf(out, "%.4f", mw_json_number(object, "remote") / mw_json_placed(object));
    fputc(',', out);
    put_cell(out, json_object_get(run, "source"));
    put_text(out, mw_json_text(run, "placement"));
    fputs("\r\n", out);
}

void mw_csv_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    const json_t *objects = json_object_get(document, "objects");
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        fprintf(out, "%s,", columns[i].heading);
    fputs("remote_share,source,placement\r\n", out);
    for (size_t i = 0; i < mw_format_listed(objects, options, SIZE_MAX); i++)
        put_row(out, json_object_get(document, "run"), json_array_get(objects, i));
}
