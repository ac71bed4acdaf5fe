/* memwatch import: turns a file of `perf mem record` or `perf c2c record` into a recording. */
#include "cli/command.h"
#include "import/convert.h"
#include "import/layout.h"
#include "import/perf_file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

extern const struct mw_command mw_command_import;

static bool import(const char *path, const char *dir, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return mw_fail(error, "%s; check its path", g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return mw_fail(error, "it is a folder; give a file made by 'perf mem record' without --threads");
    if (!S_ISREG(status.st_mode))
        return mw_fail(error, "it is not a regular file; record with '-o FILE'");
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;

    g_autoptr(GBytes) contents = g_mapped_file_get_bytes(file);
    struct mw_conversion done;
    if (!mw_convert_perf_data(contents, mw_modified_unix_ns(&status), dir, &done, error))
        return false;
    mw_say("imported %" PRIu64 " samples of %" PRIu64 " %s%s; see 'memwatch report %s'", done.samples,
           done.processes, done.processes == 1 ? "process" : "processes",
           done.cut ? " from a file that is cut short" : "", dir);
    return true;
}

static int run(char **argv, GError **error)
{
    g_autofree char *dir = nullptr;
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &dir, "recording folder (default ./memwatch-import)",
          "DIR" },
        { 0 },
    };
    g_auto(GStrv) operands = mw_command_parse(&mw_command_import, argv, entries, nullptr, error);
    if (!operands)
        return MW_EXIT_ERROR;
    if (import(operands[0], dir ? dir : "memwatch-import", error))
        return 0;
    g_prefix_error(error, "cannot import %s: ", operands[0]);
    return MW_EXIT_ERROR;
}

const struct mw_command mw_command_import = {
    .name = "import",
    .operands = "FILE",
    .summary = "Make a recording of a perf mem or perf c2c file",
    .examples = "  " MW_PERF_RECORD_COMMAND "\n"
                "  memwatch import perf.data -o run1\n"
                "  memwatch report run1\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
