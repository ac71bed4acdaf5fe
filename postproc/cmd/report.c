/* memwatch report: writes a recording, or a saved report, in one of the formats. */
#include "cli/formats.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "report/format.h"

#include <unistd.h>

extern const struct mw_command mw_command_report;

static const struct format {
    struct mw_format_name name;
    mw_format_writer *write;
} formats[] = {
    { { "text", ".txt" }, mw_text_write },     { { "json", ".json" }, mw_json_write },
    { { "csv", ".csv" }, mw_csv_write },       { { "markdown", ".md" }, mw_markdown_write },
    { { "html", ".html" }, mw_html_write },    { { "folded", ".folded" }, mw_folded_write },
    { { "pprof", ".pb.gz" }, mw_pprof_write },
};

static int run(char **argv, GError **error)
{
    g_autofree char *format_name = nullptr, *path = nullptr, *top_text = nullptr,
                    *names = mw_format_names(MW_FORMAT_TABLE(formats));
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
    const struct format *format = mw_format_find(MW_FORMAT_TABLE(formats), format_name, path, error);
    if (format && format->write == mw_pprof_write && !path && isatty(STDOUT_FILENO)) {
        mw_fail(error, "a pprof profile is binary; name a file with -o, or redirect the output");
        return MW_EXIT_ERROR;
    }
    if (format && format->write == mw_text_write)
        options.most_objects = MAX(top, MW_DETAILED_OBJECTS);
    /* Kept to the end: freeing a large one takes longer than writing it as text. */
    static json_t *volatile document;
    document = format ? mw_document_load(operands[0], &options, error) : nullptr;
    FILE *out = document ? mw_output_open(path, error) : nullptr;
    if (!out)
        return MW_EXIT_ERROR;
    format->write(document, &(struct mw_format_options){ .top = top, .root = options.root }, out);
    return mw_output_close(out, path, error) ? 0 : MW_EXIT_ERROR;
}

const struct mw_command mw_command_report = {
    .name = "report",
    .operands = "DIR",
    .summary = "Rank a recording's objects by their remote accesses",
    .examples = "  memwatch report run1\n"
                "  memwatch report run1 --nodes 4 --from 2s\n"
                "  memwatch report run1 -o report.html\n"
                "  memwatch report run1 --format json -o baseline.json\n\n"
                "DIR is a recording's folder, or a saved JSON report.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
