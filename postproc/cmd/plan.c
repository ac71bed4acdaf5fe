/* memwatch plan: writes the placement that the advice calls for, for MEMWATCH_PLAN to apply. */
#include "advice/wording.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "plan/draft.h"

extern const struct mw_command mw_command_plan;

static char *draft(const struct mw_profile *profile, GError **error)
{
    struct mw_diagnosis *diagnosis = mw_diagnosis_new(profile);
    unsigned changes = 0;
    char *text = mw_plan_draft(diagnosis, &changes, error);
    g_autofree char *verdict = mw_diagnosis_verdict(diagnosis);
    if (text && !changes)
        mw_say("the plan places nothing. %s", diagnosis->worth == MW_WORTH_ACTING
                                                  ? "Its comments say what to change in the source."
                                                  : verdict);
    mw_diagnosis_free(diagnosis);
    return text;
}

static int run(char **argv, GError **error)
{
    g_autofree char *path = nullptr;
    const GOptionEntry entries[] = { { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "write here", "FILE" },
                                     { 0 } };
    struct mw_profile_options options;
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_plan, argv, entries, &options, error);
    if (operands && g_file_test(operands[0], G_FILE_TEST_IS_REGULAR))
        mw_fail(error, "%s is a file; a plan is made from a recording's folder", operands[0]);
    struct mw_profile *profile =
        !operands || *error ? nullptr : mw_profile_open(operands[0], &options, error);
    g_autofree char *text = profile ? draft(profile, error) : nullptr;
    mw_profile_close(profile);
    FILE *out = text ? mw_output_open(path, error) : nullptr;
    if (!out)
        return MW_EXIT_ERROR;
    fputs(text, out);
    return mw_output_close(out, path, error) ? 0 : MW_EXIT_ERROR;
}

const struct mw_command mw_command_plan = {
    .name = "plan",
    .operands = "DIR",
    .summary = "Write a placement plan to try the advice without recompiling",
    .examples = "  memwatch plan run1 > app.plan\n"
                "  memwatch record -o run2 --plan app.plan -- ./app\n"
                "  memwatch record --source none --plan app.plan -- ./app\n\n"
                "The last records nothing. On one node, give --nodes for the machine that will run it.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
