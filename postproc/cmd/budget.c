/* memwatch budget: writes a starting budget. */
#include "gate/budget.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "gate/verdict.h"

extern const struct mw_command mw_command_budget;

/* A budget drawn from a run that could not pass it would be guesswork. */
static bool check_data(const struct mw_side *side, GError **error)
{
    json_auto_t *verdict = mw_verdict_new("check");
    mw_verdict_add_side(verdict, "new", side);
    const json_t *doubt = json_array_get(json_object_get(verdict, "findings"), 0);
    return !doubt || mw_fail(error, "%s", mw_json_text(doubt, "message"));
}

static int run(char **argv, GError **error)
{
    g_autofree char *path = nullptr;
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "write here", "FILE" },
        { 0 },
    };
    struct mw_profile_options options;
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_budget, argv, entries, &options, error);
    g_autoptr(mw_side) side = operands ? mw_side_load(operands, &options, error) : nullptr;
    FILE *out = side && check_data(side, error) ? mw_output_open(path, error) : nullptr;
    if (!out)
        return MW_EXIT_ERROR;
    mw_budget_draft(side, out);
    return mw_output_close(out, path, error) ? 0 : MW_EXIT_ERROR;
}

const struct mw_command mw_command_budget = {
    .name = "budget",
    .operands = "DIR...",
    .summary = "Write a starting budget for 'check', which this run meets",
    .examples = "  memwatch budget run1 --nodes 4 -o numa.budget\n\n"
                "Each DIR is a recording or a saved JSON report; several are pooled.\n",
    .min_operands = 1,
    .max_operands = G_MAXINT,
    .run = run,
};
