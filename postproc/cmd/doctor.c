/* memwatch doctor: what each source gives on this machine, what blocks it, and whether the best is right. */
#include "cli/command.h"
#include "doctor/self_test.h"
#include "report/terminal.h"

#define EXIT_FAILED 1
#define INDENT 15

extern const struct mw_command mw_command_doctor;

static const char *const gives[MW_SOURCE_IDS] = {
    [MW_SOURCE_PEBS] = "addresses, memory levels and latency",
    [MW_SOURCE_IBS] = "addresses, memory levels and latency",
    [MW_SOURCE_TIMER] = "the addresses that threads wait for, and first touches",
    [MW_SOURCE_SIGNAL] = "the addresses that threads wait for, at the kernel's tick rate",
};

static const char *const placements[] = {
    [MW_PLACEMENT_UNKNOWN] = "unknown",
    [MW_PLACEMENT_MEASURED] = "measured",
    [MW_PLACEMENT_PREDICTED] = "predicted from first touch",
};

/* The library's notes put a source's name before what stood in its way. */
static const char *obstacle(const struct mw_profile *profile, const char *source)
{
    g_autofree char *label = g_strconcat(source, ": ", nullptr);
    for (unsigned i = 0; i < profile->trace->notes->len; i++) {
        const char *found = strstr(g_array_index(profile->trace->notes, struct mw_note, i).text, label);
        if (found)
            return found + strlen(label);
    }
    return "it did not start; 'memwatch record' says why";
}

static void print_fact(const struct mw_profile *profile, const char *name)
{
    const struct mw_host *host = profile->trace->hosts->pdata[0];
    g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, nullptr);
    const char *value = g_hash_table_lookup(host->facts, path);
    if (value)
        printf("  %-20s %.*s\n", name, (int)strcspn(value, "\n"), value);
}

static void print_machine(const struct mw_profile *profile)
{
    printf("Machine\n  %-20s %u\n", "NUMA nodes", MAX(profile->nodes->real_count, 1));
    print_fact(profile, "perf_event_paranoid");
    print_fact(profile, "numa_balancing");
}

static bool print_source(enum mw_source_id source, GError **error)
{
    struct mw_examination found;
    if (!mw_examine(mw_source_name(source), false, &found, error))
        return false;
    bool works = found.source == source && found.profile->addressed;
    g_autofree char *label = g_strdup_printf("  %-7s %s", mw_source_name(source), works ? "yes" : "no");
    if (found.source != source)
        mw_terminal_field(stdout, INDENT, label, "%s", obstacle(found.profile, mw_source_name(source)));
    else
        mw_terminal_field(stdout, INDENT, label, "%s",
                          works ? gives[source] : "it starts, but gave no address");
    mw_profile_close(found.profile);
    return true;
}

static void print_choice(const char *heading, const struct mw_examination *found)
{
    const GArray *notes = found->profile->trace->notes;
    puts(heading);
    mw_terminal_field(stdout, INDENT, "  Source", "%s", mw_source_name(found->source));
    mw_terminal_field(stdout, INDENT, "  Placement", "%s", placements[found->profile->nodes->placement]);
    for (unsigned i = 0; i < notes->len; i++)
        mw_terminal_field(stdout, INDENT, "  Note", "%s", g_array_index(notes, struct mw_note, i).text);
}

static int diagnose(GError **error)
{
    struct mw_examination best;
    if (!mw_examine("auto", false, &best, error))
        return MW_EXIT_ERROR;
    print_machine(best.profile);
    puts("\nSources, best first");
    bool done = true;
    for (int source = MW_SOURCE_NONE + 1; source < MW_SOURCE_IDS && done; source++)
        done = print_source(source, error);
    if (done) {
        print_choice("\nBy default", &best);
        puts("\n'memwatch doctor --self-test' checks that source against a known answer.");
    }
    mw_profile_close(best.profile);
    return done ? 0 : MW_EXIT_ERROR;
}

static int self_test(const char *wanted, GError **error)
{
    struct mw_examination found;
    if (!mw_examine(wanted, false, &found, error))
        return MW_EXIT_ERROR;
    if (found.source == MW_SOURCE_NONE)
        mw_fail(error, "source %s cannot be tested: %s", wanted, obstacle(found.profile, wanted));
    mw_profile_close(found.profile);
    if (found.source == MW_SOURCE_NONE || !mw_examine(mw_source_name(found.source), true, &found, error))
        return MW_EXIT_ERROR;
    print_choice("Self-test", &found);
    puts("");
    bool passed = mw_self_test_judge(&found);
    puts(passed ? "\nThe self-test passed." : "\nThe self-test failed: do not trust this source here.");
    mw_profile_close(found.profile);
    return passed ? 0 : EXIT_FAILED;
}

static int run(char **argv, GError **error)
{
    gboolean wants_test = FALSE;
    g_autofree char *source = nullptr, *workload = nullptr;
    const GOptionEntry entries[] = {
        { "self-test", 0, 0, G_OPTION_ARG_NONE, &wants_test,
          "check the best source against a known answer; exits 1 if it is wrong", nullptr },
        { "source", 0, 0, G_OPTION_ARG_FILENAME, &source, "self-test this source instead", "NAME" },
        { "workload", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &workload, nullptr, nullptr },
        { 0 },
    };
    g_auto(GStrv) operands = mw_command_parse(&mw_command_doctor, argv, entries, nullptr, error);
    if (!operands)
        return MW_EXIT_ERROR;
    if (workload)
        return mw_workload_run(mw_workload_named(workload)) ? 0 : EXIT_FAILED;
    return wants_test || source ? self_test(source ? source : "auto", error) : diagnose(error);
}

const struct mw_command mw_command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Say what this machine can measure, and how to get more",
    .examples = "  memwatch doctor\n"
                "  memwatch doctor --self-test\n",
    .run = run,
};
