/* A verdict for a pull request or a job summary. */
#include "gate/view.h"
#include "report/markdown_text.h"

#define MOST_ROWS 20

static void put_finding(FILE *out, const json_t *finding)
{
    fprintf(out, "- **%s:** ", mw_view_label(finding));
    mw_markdown_between(out, "", mw_json_text(finding, "subject"), ": ");
    mw_markdown_between(out, "", mw_json_text(finding, "message"), "\n");
    const json_t *lines = json_object_get(finding, "lines");
    for (const struct mw_line_label *line = mw_line_labels; lines && line->key; line++) {
        fprintf(out, "  - %s: ", line->label);
        mw_markdown_between(out, "", mw_view_line(lines, line), "\n");
    }
}

static void put_table(FILE *out, const json_t *verdict)
{
    unsigned left_out;
    g_autoptr(GPtrArray) rows = mw_view_table(verdict, MOST_ROWS, &left_out);
    for (guint i = 0; rows->len > 1 && i < rows->len; i++) {
        fputs(i ? "|" : "\n|", out);
        for (char **cell = rows->pdata[i]; *cell; cell++)
            mw_markdown_between(out, " ", *cell, " |");
        fputs(i ? "\n" : "\n|---|--:|--:|--:|--:|\n", out);
    }
    if (left_out)
        fprintf(out, "\n%u more have no finding.\n", left_out);
}

static void put_side(FILE *out, const json_t *verdict, const char *key, const char *label)
{
    g_autofree char *text = mw_view_side(verdict, key);
    if (text)
        mw_markdown_between(out, label, text, "\n");
}

void mw_verdict_write_markdown(const json_t *verdict, FILE *out)
{
    const json_t *findings = json_object_get(verdict, "findings"), *notes = json_object_get(verdict, "notes");
    mw_markdown_between(out, "### memwatch: ", mw_json_text(verdict, "summary"),
                        json_array_size(findings) ? "\n\n" : "\n");
    for (size_t i = 0; i < json_array_size(findings); i++)
        put_finding(out, json_array_get(findings, i));
    put_table(out, verdict);
    for (size_t i = 0; i < json_array_size(notes); i++)
        mw_markdown_between(out, "\nNote: ", json_string_value(json_array_get(notes, i)), "\n");
    put_side(out, verdict, "base", "\nBase is ");
    put_side(out, verdict, "new", "\nThis is ");
}
