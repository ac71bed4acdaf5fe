/* memwatch diff: judges a run against an earlier one. */
#include "gate/diff.h"
#include "cli/selection.h"
#include "gate/delivery.h"

extern const struct mw_command mw_command_diff;

static bool parse_percent(const char *flag, const char *text, double *fraction, GError **error)
{
    if (!text)
        return true;
    char *end;
    *fraction = g_ascii_strtod(text, &end) / 100;
    return (end > text && (!*end || g_str_equal(end, "%")) && *fraction >= 0 && *fraction <= 100) ||
           mw_fail(error, "--%s is '%s'; give a percentage, such as 20", flag, text);
}

static struct mw_side *load(char *first, char **more, const struct mw_profile_options *options,
                            GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, first);
    for (; more && *more; more++)
        g_ptr_array_add(paths, *more);
    g_ptr_array_add(paths, nullptr);
    return mw_side_load((char **)paths->pdata, options, error);
}

static int run(char **argv, GError **error)
{
    g_auto(mw_delivery) delivery = {};
    g_auto(GStrv) more_base = nullptr, more_new = nullptr;
    g_autofree char *share = nullptr, *growth = nullptr, *impact = nullptr;
    const GOptionEntry entries[] = {
        MW_DELIVERY_OPTIONS(delivery),
        { "also-base", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &more_base, "pool this with BASE; may be repeated",
          "PATH" },
        { "also-new", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &more_new, "pool this with NEW; may be repeated",
          "PATH" },
        { "max-rise", 0, 0, G_OPTION_ARG_FILENAME, &share, "let a share rise by this much (15)", "POINTS" },
        { "max-growth", 0, 0, G_OPTION_ARG_FILENAME, &growth, "let remote accesses and latency grow (30)",
          "PERCENT" },
        { "min-impact", 0, 0, G_OPTION_ARG_FILENAME, &impact,
          "ignore changes up to this part of the run (1 or 2)", "PERCENT" },
        { 0 },
    };
    struct mw_profile_options options;
    struct mw_tolerances tolerances = { .share = 0.15, .growth = 0.3, .impact = 0.02, .sure_impact = 0.01 };
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_diff, argv, entries, &options, error);
    if (!operands || !parse_percent("max-rise", share, &tolerances.share, error) ||
        !parse_percent("max-growth", growth, &tolerances.growth, error) ||
        !parse_percent("min-impact", impact, &tolerances.impact, error) ||
        !parse_percent("min-impact", impact, &tolerances.sure_impact, error))
        return MW_EXIT_ERROR;

    g_autoptr(mw_side) base = load(operands[0], more_base, &options, error);
    if (!base)
        return MW_EXIT_ERROR;
    /* A recording answers for any number of nodes, so it follows a saved baseline. */
    if (g_str_equal(base->placement, "predicted") && g_file_test(operands[1], G_FILE_TEST_IS_DIR))
        options.nodes = MIN(base->nodes, MW_MAX_VIRTUAL_NODES);
    g_autoptr(mw_side) new = load(operands[1], more_new, &options, error);
    if (!new || !mw_side_check_comparable(base, new, error))
        return MW_EXIT_ERROR;
    json_auto_t *verdict = mw_diff(base, new, &tolerances);
    return mw_deliver(&delivery, verdict, error);
}

const struct mw_command mw_command_diff = {
    .name = "diff",
    .operands = "BASE NEW",
    .summary = "Say whether remote accesses got worse between two runs",
    .examples = "  memwatch diff before after --nodes 4\n"
                "  memwatch diff baseline.json run1 -o - -o numa.md -o numa.xml\n"
                "  memwatch diff before after --run all\n\n"
                "BASE and NEW are recordings or saved JSON reports. --run all pools a folder's "
                "runs.\n" MW_VERDICT_EXIT_HELP,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
