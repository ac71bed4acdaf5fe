/* The text report: the run, a table of objects, and the top few in depth. */
#include "report/text.h"

#include "report/format.h"

#include <string.h>

#define LISTED_OBJECTS 15
#define DETAILED_OBJECTS 3
#define DETAILED_LINES 3
#define NAME_COLUMN 36
/* Beyond the first, an object is shown in depth only if it has this share of the samples. */
#define LEAST_SHARE 0.02

static void print_row(FILE *out, const json_t *run, const json_t *object, size_t rank)
{
    const char *size_key = mw_json_has(object, "bytes") ? "bytes" : "largest_block";
    g_autofree char *figures = g_strdup_printf(
        "%3zu %9s %5s %6s %8s ", rank, mw_cell_samples(run, object).text,
        mw_cell_part_of_run(run, object).text, mw_cell_remote(object).text,
        mw_json_has(object, size_key) ? mw_cell_bytes(mw_json_number(object, size_key)).text : "-");
    g_autofree char *name =
        mw_terminal_fit(mw_json_text(object, "name"), MW_COLUMNS - MIN(strlen(figures), MW_COLUMNS - 20));
    fprintf(out, "%s%s\n", figures, name);
    if (!mw_json_has(object, "via"))
        return;
    g_autofree char *via = mw_json_place(json_object_get(object, "via"));
    g_autofree char *fitted = mw_terminal_fit(via, MW_COLUMNS - NAME_COLUMN - 6);
    fprintf(out, "%*s  via %s\n", NAME_COLUMN, "", fitted);
}

static const char *ranking(const json_t *run, const json_t *first)
{
    bool has_latency = mw_json_has(first, "latency");
    if (mw_json_number(first, "samples") == 0)
        return "size";
    if (mw_json_number(run, "remote") > 0)
        return has_latency ? "the latency of their remote samples" : "remote samples";
    return has_latency ? "total latency" : "samples";
}

static void print_table(FILE *out, const json_t *run, const json_t *objects, size_t most)
{
    size_t sampled = 0;
    while (mw_json_number(json_array_get(objects, sampled), "samples") > 0)
        sampled++;
    size_t count = sampled ? sampled : json_array_size(objects);
    if (!count)
        return;
    mw_terminal_heading(out, "Objects, by %s", ranking(run, json_array_get(objects, 0)));
    fprintf(out, "  #   samples %5s remote    bytes object\n",
            mw_json_has(run, "period_ns") ? "time" : "share");
    for (size_t i = 0; i < MIN(count, most); i++)
        print_row(out, run, json_array_get(objects, i), i + 1);
    double more = MAX((double)count, mw_json_number(run, sampled ? "sampled_objects" : "idle_objects")) -
                  (double)MIN(count, most);
    if (more > 0)
        fprintf(out, "     and %s more; list them with --top\n", mw_cell_count(more).text);
}

/* For a listed object that is not shown in depth. */
static void print_further_advice(FILE *out, const json_t *object, size_t rank)
{
    const char *action = mw_json_text(json_object_get(object, "advice"), "action");
    if (!*action || g_str_equal(action, "none"))
        return;
    mw_terminal_heading(out, "%zu. %s", rank, mw_json_text(object, "name"));
    mw_text_advice(out, object);
}

void mw_text_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    const json_t *run = json_object_get(document, "run"), *objects = json_object_get(document, "objects");
    size_t most = options->top ? options->top : LISTED_OBJECTS;
    fputs("memwatch report\n", out);
    mw_text_run(out, run);
    print_table(out, run, objects, most);
    for (size_t i = 0; i < MIN(most, json_array_size(objects)); i++) {
        const json_t *object = json_array_get(objects, i);
        if (i >= DETAILED_OBJECTS ||
            mw_json_number(object, "samples") <= (i ? LEAST_SHARE * mw_json_number(run, "attributed") : 0)) {
            print_further_advice(out, object, i + 1);
            continue;
        }
        mw_terminal_heading(out, "%zu. %s", i + 1, mw_json_text(object, "name"));
        mw_text_object(out, run, object, DETAILED_LINES);
    }
}
