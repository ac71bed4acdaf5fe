#include "cli/selection.h"

#include <inttypes.h>

#define MAX_SECONDS 1e9

struct texts {
    char *nodes, *run, *from, *to, *phase, *pid, *rank, *root;
};

bool mw_option_number(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *value,
                      GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, min, max, value, nullptr) ||
           mw_fail(error, "--%s is '%s'; give a number from %" PRIu64 " to %" PRIu64, flag, text, min, max);
}

static bool parse_time(const char *flag, const char *text, uint64_t *time_ns, GError **error)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "", 1 },   { "s", 1 },    { "ms", 1e-3 }, { "us", 1e-6 },
                  { "m", 60 }, { "min", 60 }, { "h", 3600 } };
    if (!text)
        return true;
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; unit > text && number >= 0 && i < G_N_ELEMENTS(units); i++) {
        if (!g_ascii_strcasecmp(unit + (*unit == ' '), units[i].name) &&
            number * units[i].seconds <= MAX_SECONDS) {
            *time_ns = (uint64_t)(number * units[i].seconds * 1e9);
            return true;
        }
    }
    return mw_fail(error, "--%s is '%s'; give a time since the run began, such as 2.5, 300ms or 10m", flag,
                   text);
}

static bool convert(const struct texts *texts, struct mw_profile_options *options, GError **error)
{
    uint64_t nodes = 0, rank = UINT64_MAX;
    *options = (struct mw_profile_options){ .run = g_intern_string(texts->run),
                                            .root = g_intern_string(texts->root),
                                            .phase = g_intern_string(texts->phase) };
    if (!mw_option_number("nodes", texts->nodes, 1, MW_MAX_VIRTUAL_NODES, &nodes, error) ||
        !mw_option_number("pid", texts->pid, 1, G_MAXINT, &options->pid, error) ||
        !mw_option_number("rank", texts->rank, 0, G_MAXINT, &rank, error) ||
        !parse_time("from", texts->from, &options->from_ns, error) ||
        !parse_time("to", texts->to, &options->to_ns, error))
        return false;
    options->nodes = nodes;
    options->rank_plus_1 = rank + 1;
    if (texts->to && options->to_ns <= options->from_ns)
        return mw_fail(error, "--to is not later than %s; widen the window",
                       texts->from ? "--from" : "the start");
    return !texts->root || g_file_test(texts->root, G_FILE_TEST_IS_DIR) ||
           mw_fail(error, "--root %s is not a folder; give the one that holds the recorded binaries",
                   texts->root);
}

char **mw_selection_parse(const struct mw_command *command, char **argv, const GOptionEntry *entries,
                          struct mw_profile_options *options, GError **error)
{
    struct texts texts = {};
    const GOptionEntry shared[] = {
        { "nodes", 0, 0, G_OPTION_ARG_FILENAME, &texts.nodes,
          "predict for N nodes (default: measure, or else 2)", "N" },
        { "run", 0, 0, G_OPTION_ARG_FILENAME, &texts.run, "latest (default), all, or a run's name", "RUN" },
        { "from", 0, 0, G_OPTION_ARG_FILENAME, &texts.from, "leave out samples before this time (2.5, 300ms)",
          "TIME" },
        { "to", 0, 0, G_OPTION_ARG_FILENAME, &texts.to, "leave out samples from this time on", "TIME" },
        { "phase", 0, 0, G_OPTION_ARG_FILENAME, &texts.phase, "only this phase, marked through memwatch.h",
          "NAME" },
        { "pid", 0, 0, G_OPTION_ARG_FILENAME, &texts.pid, "only this process", "PID" },
        { "rank", 0, 0, G_OPTION_ARG_FILENAME, &texts.rank, "only this MPI rank", "N" },
        { "root", 0, 0, G_OPTION_ARG_FILENAME, &texts.root, "look for the recorded binaries here first",
          "DIR" },
        { 0 },
    };
    g_auto(GStrv) operands = mw_command_parse(command, argv, entries, shared, error);
    bool valid = operands && convert(&texts, options, error);
    for (const GOptionEntry *entry = shared; entry->long_name; entry++)
        g_free(*(char **)entry->arg_data);
    return valid ? g_steal_pointer(&operands) : nullptr;
}
