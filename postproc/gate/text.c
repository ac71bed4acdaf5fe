/* A verdict for the terminal and CI logs. */
#include "gate/view.h"
#include "report/terminal.h"

#include <string.h>

#define INDENT 8
#define LINE_INDENT 24
#define MOST_ROWS 20
#define MOST_COLUMNS 8
#define GAP 2

static void put_side(FILE *out, const json_t *verdict, const char *key, const char *label)
{
    g_autofree char *text = mw_view_side(verdict, key);
    if (text)
        mw_terminal_field(out, INDENT, label, "%s", text);
}

static void put_finding(FILE *out, const json_t *finding)
{
    fputc('\n', out);
    mw_terminal_field(out, INDENT, mw_view_label(finding), "%s: %s", mw_json_text(finding, "subject"),
                      mw_json_text(finding, "message"));
    const json_t *lines = json_object_get(finding, "lines");
    for (const struct mw_line_label *line = mw_line_labels; lines && line->key; line++) {
        g_autofree char *label = g_strdup_printf("%*s%s", INDENT, "", line->label);
        mw_terminal_field(out, LINE_INDENT, label, "%s", mw_view_line(lines, line));
    }
}

/* The names come last, so that long ones cannot push the figures out of line. */
static void put_table(FILE *out, const json_t *verdict)
{
    unsigned left_out;
    int widths[MOST_COLUMNS] = {};
    g_autoptr(GPtrArray) rows = mw_view_table(verdict, MOST_ROWS, &left_out);
    if (rows->len < 2)
        return;
    for (guint i = 0; i < rows->len; i++)
        for (char **row = rows->pdata[i], **cell = row + 1; *cell; cell++)
            widths[cell - row] = MAX(widths[cell - row], (int)strlen(*cell));
    fputc('\n', out);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        int used = 0;
        for (char **cell = row + 1; *cell; cell++)
            used += fprintf(out, "%*s%*s", widths[cell - row], *cell, GAP, "");
        g_autofree char *name = mw_terminal_fit(row[0], MAX(MW_COLUMNS - used, MW_COLUMNS / 4));
        fprintf(out, "%s\n", name);
    }
    if (left_out)
        fprintf(out, "%u more without a finding; --format json lists them.\n", left_out);
}

void mw_verdict_write_text(const json_t *verdict, FILE *out)
{
    const json_t *findings = json_object_get(verdict, "findings"), *notes = json_object_get(verdict, "notes");
    put_side(out, verdict, "base", "Base");
    put_side(out, verdict, "new", mw_json_has(verdict, "base") ? "New" : "Run");
    put_table(out, verdict);
    for (size_t i = 0; i < json_array_size(findings); i++)
        put_finding(out, json_array_get(findings, i));
    for (size_t i = 0; i < json_array_size(notes); i++) {
        fputs(i ? "" : "\n", out);
        mw_terminal_field(out, INDENT, "Note", "%s", json_string_value(json_array_get(notes, i)));
    }
    mw_terminal_heading(out, "%s", mw_json_text(verdict, "summary"));
}
