/* The report for a pull request, a ticket or a job summary, in GitHub's Markdown. */
#include "report/facts.h"
#include "report/format.h"
#include "report/markdown_text.h"
#include "report/terminal.h"

#define LISTED_OBJECTS 15
#define DETAILED_OBJECTS 3

static void put_facts(FILE *out, const json_t *facts)
{
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        if (*mw_json_text(fact, "label"))
            mw_markdown_between(out, "- **", mw_json_text(fact, "label"), ":** ");
        else
            fputs("  - Evidence: ", out);
        mw_markdown_between(out, "", mw_json_text(fact, "text"), "\n");
    }
}

static void put_row(FILE *out, const json_t *run, const json_t *object, size_t rank)
{
    fprintf(out, "| %zu ", rank);
    mw_markdown_between(out, "| ", mw_json_text(object, "name"), " ");
    if (mw_json_has(object, "via")) {
        g_autofree char *via = mw_json_place(json_object_get(object, "via"));
        mw_markdown_between(out, "via ", via, " ");
    }
    fprintf(out, "| %s | %s | %s | %s ", mw_cell_samples(run, object).text,
            mw_cell_part_of_run(run, object).text, mw_cell_remote(object).text,
            mw_json_has(object, "bytes") ? mw_cell_bytes(mw_json_number(object, "bytes")).text : "-");
    mw_markdown_between(out, "| ", mw_json_text(json_object_get(object, "advice"), "action"), " |\n");
}

static void put_table(FILE *out, const json_t *run, const json_t *objects, size_t count)
{
    if (count)
        fputs("\n| Rank | Object | Samples | Of the run | Remote | Bytes | Action |\n"
              "|--:|---|--:|--:|--:|--:|---|\n",
              out);
    for (size_t i = 0; i < count; i++)
        put_row(out, run, json_array_get(objects, i), i + 1);
    if (count < json_array_size(objects))
        fprintf(out, "\n%s more are left out; list them with `--top`.\n",
                mw_cell_count((double)(json_array_size(objects) - count)).text);
}

static void add_top_line(json_t *facts, const char *label, const json_t *object, const char *key)
{
    const json_t *line = json_array_get(json_object_get(object, key), 0);
    g_autofree char *place = mw_json_place(line), *text = mw_facts_line(line, place);
    if (line)
        mw_facts_add(facts, label, "%s %s",
                     mw_cell_share(mw_json_number(line, "samples"), mw_json_number(object, "samples")).text,
                     text);
}

static void put_object(FILE *out, const json_t *object, size_t rank)
{
    json_auto_t *facts = mw_facts_of_memory(object), *use = mw_facts_of_use(object),
                *advice = mw_facts_of_advice(object);
    json_array_extend(facts, use);
    add_top_line(facts, "First touch", object, "first_touch");
    add_top_line(facts, "Accessed at", object, "access_lines");
    json_array_extend(facts, advice);
    fprintf(out, "\n#### %zu. ", rank);
    mw_markdown_between(out, "", mw_json_text(object, "name"), "\n\n");
    put_facts(out, facts);
}

void mw_markdown_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    const json_t *run = json_object_get(document, "run"), *objects = json_object_get(document, "objects");
    const json_t *verdict = json_object_get(run, "verdict");
    size_t sampled = json_integer_value(json_object_get(run, "sampled_objects"));
    size_t count =
        mw_format_listed(objects, options, sampled ? MIN(sampled, LISTED_OBJECTS) : LISTED_OBJECTS);
    json_auto_t *trust = mw_facts_of_run(run), *traffic = mw_facts_of_traffic(run);
    fputs("### memwatch report\n\n", out);
    if (mw_json_has(verdict, "summary"))
        mw_markdown_between(out, "**Verdict:** ", mw_json_text(verdict, "summary"), "\n\n");
    put_facts(out, trust);
    put_facts(out, traffic);
    put_table(out, run, objects, count);
    for (size_t i = 0; i < MIN(count, DETAILED_OBJECTS); i++)
        if (mw_json_number(json_array_get(objects, i), "samples") > 0)
            put_object(out, json_array_get(objects, i), i + 1);
}
