#include "report/text_depth.h"

#include <math.h>

#define SOURCE_INDENT 9
#define LABEL_COLUMNS 14
#define CHART_ROWS 6
/* A column's node is shown if it holds this percentage of the column. */
#define CLEAR_PERCENT 75

static double number_at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static double largest(const json_t *list)
{
    double most = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        most = MAX(most, number_at(list, i));
    return most;
}

static void print_frame(FILE *out, const char *label, const json_t *frame, struct mw_source_text *sources)
{
    g_autofree char *place = mw_json_place(frame);
    double line = mw_json_number(frame, "line");
    g_autofree char *text =
        mw_source_text_line(sources, mw_json_text(frame, "path"), (unsigned)CLAMP(line, 0, G_MAXINT));
    g_autofree char *fitted = mw_terminal_fit(place, MW_COLUMNS - SOURCE_INDENT);
    fprintf(out, "%*s %s\n", SOURCE_INDENT - 3, label, fitted);
    if (text)
        fprintf(out, "%*s| %s\n", SOURCE_INDENT, "", g_strchug(text));
}

static void print_frames(FILE *out, const char *heading, const json_t *object, const char *key,
                         struct mw_source_text *sources)
{
    const json_t *frames = json_object_get(object, key);
    if (json_array_size(frames))
        mw_terminal_heading(out, "%s", heading);
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        struct mw_cell label =
            mw_json_has(frame, "samples")
                ? mw_cell_share(mw_json_number(frame, "samples"), mw_json_number(object, "samples"))
                : mw_cell_count((double)i);
        print_frame(out, label.text, frame, sources);
    }
}

static void print_map_row(FILE *out, const json_t *thread, const json_t *row)
{
    static const char shades[] = " .:*#";
    g_autofree char *node =
        mw_json_has(thread, "node") ? g_strdup_printf("%.0f", mw_json_number(thread, "node")) : g_strdup("-");
    double most = largest(row);
    fprintf(out, "%7.0f %4s  |", mw_json_number(thread, "thread"), node);
    for (size_t i = 0; i < json_array_size(row); i++) {
        double level = most > 0 ? ceil(number_at(row, i) / most * (sizeof(shades) - 2)) : 0;
        fputc(shades[(size_t)MAX(level, 0)], out);
    }
    fprintf(out, "| %9s %6s\n", mw_cell_count(mw_json_number(thread, "samples")).text,
            mw_cell_remote(thread).text);
}

static char node_mark(const json_t *map, size_t column)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    const json_t *node = json_array_get(json_object_get(map, "page_nodes"), column);
    if (!json_is_integer(node))
        return ' ';
    if (number_at(json_object_get(map, "page_node_percent"), column) < CLEAR_PERCENT)
        return '~';
    size_t id = (size_t)json_integer_value(node);
    return (char)(id < sizeof(digits) - 1 ? digits[id] : '+');
}

static void print_map(FILE *out, const json_t *run, const json_t *object)
{
    const json_t *map = json_object_get(object, "map"), *rows = json_object_get(map, "rows");
    int columns = (int)json_array_size(json_array_get(rows, 0));
    if (!columns)
        return;
    mw_terminal_heading(out, "Who uses which part (each row from . for little to # for most)");
    fprintf(out, " thread node  %-*s%9s   samples remote\n", columns - 7, "0",
            mw_json_number(object, "allocations") > 1
                ? "block end"
                : mw_cell_bytes(mw_json_number(object, "largest_block")).text);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_map_row(out, json_array_get(json_object_get(object, "threads"), i), json_array_get(rows, i));
    double more = mw_json_number(object, "thread_count") - (double)json_array_size(rows);
    if (more > 0)
        fprintf(out, "%*sand %.0f threads with fewer samples\n", LABEL_COLUMNS, "", more);
    if (g_str_equal(mw_json_text(run, "placement"), "unknown"))
        return;
    fprintf(out, "%-*s|", LABEL_COLUMNS, " page's node");
    for (int i = 0; i < columns; i++)
        fputc(node_mark(map, i), out);
    fputs("| (~ is mixed)\n", out);
}

static void print_timeline(FILE *out, const json_t *timeline)
{
    const json_t *samples = json_object_get(timeline, "samples"),
                 *remote = json_object_get(timeline, "remote");
    double most = largest(samples);
    if (most <= 0)
        return;
    mw_terminal_heading(out, "Samples over time%s", json_is_array(remote) ? " (# remote, o the rest)" : "");
    for (int row = CHART_ROWS; row-- > 0;) {
        double level = row ? (row + 0.5) * most / CHART_ROWS : 0;
        fprintf(out, "%*s |", LABEL_COLUMNS - 1, row == CHART_ROWS - 1 ? mw_cell_count(most).text : "");
        for (size_t i = 0; i < json_array_size(samples); i++) {
            double all = number_at(samples, i), far = number_at(remote, i);
            fputc(all <= level                                            ? ' '
                  : far > (row ? level : MIN(all, most / CHART_ROWS) / 2) ? '#'
                                                                          : 'o',
                  out);
        }
        fputs("|\n", out);
    }
    g_autofree char *from = g_strdup_printf("%.2f s", mw_json_number(timeline, "from_s"));
    fprintf(out, "%*s%-20s%*.2f s\n", LABEL_COLUMNS, "", from, (int)json_array_size(samples) - 20,
            mw_json_number(timeline, "to_s"));
}

void mw_text_depth(FILE *out, const json_t *run, const json_t *object, struct mw_source_text *sources)
{
    const json_t *change = json_object_get(json_object_get(object, "advice"), "change");
    mw_text_object(out, run, object, 1);
    if (json_is_object(change)) {
        mw_terminal_heading(out, "The line to change");
        print_frame(out, "", change, sources);
    }
    print_frames(out, "Call path, innermost first", object, "stack", sources);
    print_frames(out, "First touched at", object, "first_touch", sources);
    print_frames(out, "Accessed at", object, "access_lines", sources);
    print_map(out, run, object);
    print_timeline(out, json_object_get(object, "timeline"));
    if (mw_json_number(object, "samples") > 0 && !mw_json_has(object, "map"))
        fprintf(
            out,
            "\nA saved report has maps and timelines for its first %d objects only; give the recording.\n",
            MW_DETAILED_OBJECTS);
}
