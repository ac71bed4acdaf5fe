#include "report/terminal.h"

#include "cli/output.h"

#include <math.h>
#include <string.h>

#define MATRIX_COLUMNS 10

struct mw_cell mw_cell_count(double count)
{
    struct mw_cell cell = { "" };
    char digits[24];
    int length = g_snprintf(digits, sizeof(digits), "%.0f", CLAMP(count, 0, 1e19)), at = 0;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            cell.text[at++] = ',';
        cell.text[at++] = digits[i];
    }
    return cell;
}

struct mw_cell mw_cell_bytes(double bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    struct mw_cell cell;
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_snprintf(cell.text, sizeof(cell.text), "%.*f %s", unit && bytes < 9.95, bytes, units[unit]);
    return cell;
}

struct mw_cell mw_cell_share(double part, double all)
{
    struct mw_cell cell = { "-" };
    double percent = all > 0 ? 100 * part / all : 0;
    if (percent > 0 && percent < 0.5)
        g_strlcpy(cell.text, "<1%", sizeof(cell.text));
    else if (all > 0)
        g_snprintf(cell.text, sizeof(cell.text), "%.0f%%", percent < 100 ? fmin(percent, 99) : percent);
    return cell;
}

struct mw_cell mw_cell_remote(const json_t *counts)
{
    return mw_cell_share(mw_json_number(counts, "remote"), mw_json_placed(counts));
}

struct mw_cell mw_cell_samples(const json_t *run, const json_t *object)
{
    return mw_json_saw_accesses(run) ? mw_cell_count(mw_json_number(object, "samples"))
                                     : (struct mw_cell){ "-" };
}

struct mw_cell mw_cell_part_of_run(const json_t *run, const json_t *object)
{
    return mw_cell_share(mw_json_number(object, "samples"),
                         mw_json_saw_accesses(run) ? mw_json_number(run, "samples") : 0);
}

static unsigned width_at(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

/* The end of the longest start of the text that fits. */
static const char *fitting_end(const char *text, unsigned columns)
{
    for (unsigned used = 0; *text && (used += width_at(text)) <= columns;)
        text = g_utf8_next_char(text);
    return text;
}

static char *without_template_arguments(const char *text)
{
    GString *shorter = g_string_new(nullptr);
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth -= *at == '>' && depth;
        if (!depth)
            g_string_append_c(shorter, *at);
        depth += *at == '<' && at > text;
    }
    if (depth)
        g_string_assign(shorter, text);
    return g_string_free(shorter, FALSE);
}

char *mw_terminal_fit(const char *text, unsigned columns)
{
    g_autofree char *shorter =
        *fitting_end(text, columns) ? without_template_arguments(text) : g_strdup(text);
    char *offset = *fitting_end(shorter, columns) && g_str_has_suffix(shorter, ")")
                       ? g_strrstr(shorter, "+0x")
                       : nullptr;
    if (offset)
        g_strlcpy(offset, ")", sizeof(")"));
    if (!*fitting_end(shorter, columns))
        return g_steal_pointer(&shorter);
    unsigned head_columns = columns / 4, used = head_columns + strlen("..");
    const char *tail = shorter + strlen(shorter);
    while ((used += width_at(g_utf8_prev_char(tail))) <= columns)
        tail = g_utf8_prev_char(tail);
    return g_strdup_printf("%.*s..%s", (int)(fitting_end(shorter, head_columns) - shorter), shorter, tail);
}

void mw_terminal_heading(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *fitted = mw_terminal_fit(text, MW_COLUMNS);
    fprintf(out, mw_output_has_colour(out) ? "\n\033[1m%s\033[0m\n" : "\n%s\n", fitted);
}

void mw_terminal_field(FILE *out, unsigned indent, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (const char *line = text; *line; label = "") {
        const char *end = fitting_end(line, MW_COLUMNS - indent);
        const char *space = *end ? memrchr(line, ' ', end - line + 1) : nullptr;
        end = space && space > line ? space : end;
        fprintf(out, "%-*s%.*s\n", (int)indent, label, (int)(end - line), line);
        line = end + strspn(end, " ");
    }
}

static double cell_at(const json_t *matrix, size_t row, size_t column)
{
    return json_number_value(json_array_get(json_array_get(matrix, row), column));
}

static double node_id(const json_t *run, size_t index)
{
    const json_t *node = json_array_get(json_object_get(run, "topology"), index);
    return node ? mw_json_number(node, "id") : (double)index;
}

struct margins {
    double rows[MW_MAX_NODES], columns[MW_MAX_NODES], total;
};

static void print_columns(FILE *out, const json_t *run, const json_t *matrix, const struct margins *sums,
                          const size_t *columns, size_t count)
{
    fputs("    pages on node", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%6.0f", node_id(run, columns[i]));
    for (size_t row = 0; row < MW_MAX_NODES; row++) {
        if (sums->rows[row] == 0)
            continue;
        fprintf(out, "\n    from node %-3.0f", node_id(run, row));
        for (size_t i = 0; i < count; i++) {
            double cell = cell_at(matrix, row, columns[i]);
            fprintf(out, "%6s", cell > 0 ? mw_cell_share(cell, sums->total).text : ".");
        }
    }
    fputs("\n    load         ", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%6s", mw_cell_share(sums->columns[columns[i]], sums->total).text);
    fputc('\n', out);
}

/* Where all the nodes do not fit across, idle ones are left out and the rest go in several blocks. */
void mw_terminal_matrix(FILE *out, const json_t *run, const json_t *matrix)
{
    struct margins sums = {};
    size_t nodes = MIN(json_array_size(matrix), MW_MAX_NODES), columns[MW_MAX_NODES], count = 0;
    for (size_t row = 0; row < nodes; row++) {
        for (size_t column = 0; column < nodes; column++) {
            sums.rows[row] += cell_at(matrix, row, column);
            sums.columns[column] += cell_at(matrix, row, column);
        }
        sums.total += sums.rows[row];
    }
    for (size_t column = 0; column < nodes; column++)
        if (nodes <= MATRIX_COLUMNS || sums.columns[column] > 0)
            columns[count++] = column;
    for (size_t first = 0; sums.total > 0 && first < count; first += MATRIX_COLUMNS)
        print_columns(out, run, matrix, &sums, columns + first, MIN(count - first, MATRIX_COLUMNS));
}
