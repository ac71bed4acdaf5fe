/* memwatch check: judges a run against a budget. */
#include "gate/check.h"
#include "cli/selection.h"
#include "gate/delivery.h"

extern const struct mw_command mw_command_check;

static int run(char **argv, GError **error)
{
    g_auto(mw_delivery) delivery = {};
    g_autofree char *path = nullptr;
    const GOptionEntry entries[] = {
        { "budget", 'b', 0, G_OPTION_ARG_FILENAME, &path, "the limits", "FILE" },
        MW_DELIVERY_OPTIONS(delivery),
        { 0 },
    };
    struct mw_profile_options options;
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_check, argv, entries, &options, error);
    if (operands && !path)
        mw_fail(error, "no budget was given; add --budget FILE ('memwatch budget' writes a first one)");
    g_autoptr(mw_budget) budget = *error ? nullptr : mw_budget_load(path, error);
    if (!budget)
        return MW_EXIT_ERROR;
    if (budget->nodes && options.nodes && budget->nodes != options.nodes) {
        mw_fail(error, "%s is for %u nodes, not %u; leave out --nodes", path, budget->nodes, options.nodes);
        return MW_EXIT_ERROR;
    }
    options.nodes = MAX(options.nodes, budget->nodes);
    g_autoptr(mw_side) side = mw_side_load(operands, &options, error);
    if (!side)
        return MW_EXIT_ERROR;
    json_auto_t *verdict = mw_check(side, budget);
    return mw_deliver(&delivery, verdict, error);
}

const struct mw_command mw_command_check = {
    .name = "check",
    .operands = "DIR...",
    .summary = "Say whether a run keeps to a budget of remote accesses",
    .examples = "  memwatch check run1 --budget numa.budget\n"
                "  memwatch check run1 run2 --budget numa.budget -o - -o numa.xml\n\n"
                "Each DIR is a recording or a saved JSON report; several are pooled.\n" MW_VERDICT_EXIT_HELP,
    .min_operands = 1,
    .max_operands = G_MAXINT,
    .run = run,
};
