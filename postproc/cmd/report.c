/* memwatch report: writes a recording, or a saved report, in one of the formats. */
#include "cli/output.h"
#include "cli/selection.h"
#include "report/format.h"

extern const struct mw_command mw_command_report;

static const struct format {
    const char *name;
    const char *extension; /* of a file named by -o that implies the format */
    mw_format_writer *write;
} formats[] = {
    { "text", ".txt", mw_text_write },
    { "json", ".json", mw_json_write },
};

static char *format_names(void)
{
    GString *names = g_string_new(formats[0].name);
    for (size_t i = 1; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(names, ", %s", formats[i].name);
    return g_string_free(names, FALSE);
}

static const struct format *find_format(const char *name, const char *path, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (name ? !g_ascii_strcasecmp(name, formats[i].name)
                 : path && g_str_has_suffix(path, formats[i].extension))
            return &formats[i];
    if (!name)
        return &formats[0];
    g_autofree char *names = format_names();
    mw_fail(error, "--format is '%s'; give one of: %s", name, names);
    return NULL;
}

static int run(char **argv, GError **error)
{
    g_autofree char *format_name = NULL, *path = NULL, *top_text = NULL, *names = format_names();
    const GOptionEntry entries[] = {
        { "format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name, names, "NAME" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "write here; the extension can choose the format",
          "FILE" },
        { "top", 0, 0, G_OPTION_ARG_FILENAME, &top_text, "list only the N costliest objects (text: 15)",
          "N" },
        { 0 },
    };
    struct mw_profile_options options;
    uint64_t top = 0;
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_report, argv, entries, &options, error);
    if (!operands || !mw_option_number("top", top_text, 1, G_MAXINT, &top, error))
        return MW_EXIT_ERROR;
    const struct format *format = find_format(format_name, path, error);
    /* Kept to the end: freeing a large one takes longer than writing it as text. */
    static json_t *volatile document;
    document = format ? mw_document_load(operands[0], &options, error) : NULL;
    FILE *out = document ? mw_output_open(path, error) : NULL;
    if (!out)
        return MW_EXIT_ERROR;
    format->write(document, &(struct mw_format_options){ .top = top }, out);
    return mw_output_close(out, path, error) ? 0 : MW_EXIT_ERROR;
}

const struct mw_command mw_command_report = {
    .name = "report",
    .operands = "DIR",
    .summary = "Rank a recording's objects by their remote accesses",
    .examples = "  memwatch report run1\n"
                "  memwatch report run1 --nodes 4 --from 2s\n"
                "  memwatch report run1 --format json -o baseline.json\n\n"
                "DIR is a recording's folder, or a saved JSON report.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
