#include "cli/command.h"

static GOptionContext *new_context(const struct mw_command *command)
{
    g_autofree char *program = g_strconcat("memwatch ", command->name, nullptr);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, nullptr);
    g_set_prgname(program);
    GOptionContext *context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, g_strchomp(examples));
    g_option_context_set_strict_posix(context, command->runs_program);
    return context;
}

/* GLib leaves the name, and sometimes the "--" that ends the options, among the operands. */
static char **operands_of(char **words)
{
    GPtrArray *operands = g_ptr_array_new();
    bool separated = false;
    for (char **word = words + 1; *word; word++) {
        if (!separated && !operands->len && g_str_equal(*word, "--"))
            separated = true;
        else
            g_ptr_array_add(operands, g_strdup(*word));
    }
    g_ptr_array_add(operands, nullptr);
    return (char **)g_ptr_array_free(operands, FALSE);
}

char **mw_command_parse(const struct mw_command *command, char **argv, const GOptionEntry *entries,
                        const GOptionEntry *more_entries, GError **error)
{
    g_autoptr(GOptionContext) context = new_context(command);
    g_autoptr(GError) cause = nullptr;
    g_auto(GStrv) words = g_strdupv(argv);
    if (entries)
        g_option_context_add_main_entries(context, entries, nullptr);
    if (more_entries)
        g_option_context_add_main_entries(context, more_entries, nullptr);
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        mw_fail(error, "%s; see 'memwatch %s --help'", cause->message, command->name);
        return nullptr;
    }
    g_auto(GStrv) operands = operands_of(words);
    int count = (int)g_strv_length(operands);
    if (count >= command->min_operands && count <= command->max_operands)
        return g_steal_pointer(&operands);
    mw_fail(error, "too %s arguments; usage: memwatch %s [options] %s",
            count < command->min_operands ? "few" : "many", command->name, command->operands);
    return nullptr;
}
