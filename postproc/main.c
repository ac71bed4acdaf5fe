/* The memwatch command: finds the subcommand, runs it, and prints its error. */
#include "cli/command.h"
#include "cli/output.h"
#include "mw_spelling.h"

#include <locale.h>

extern const struct mw_command mw_command_record;
extern const struct mw_command mw_command_report;
extern const struct mw_command mw_command_show;
extern const struct mw_command mw_command_plan;
extern const struct mw_command mw_command_diff;
extern const struct mw_command mw_command_check;
extern const struct mw_command mw_command_budget;
extern const struct mw_command mw_command_import;
extern const struct mw_command mw_command_doctor;

static const struct mw_command *const commands[] = {
    &mw_command_record, &mw_command_report, &mw_command_show,   &mw_command_plan,   &mw_command_diff,
    &mw_command_check,  &mw_command_budget, &mw_command_import, &mw_command_doctor,
};

static void print_help(FILE *out)
{
    fputs("memwatch finds the allocations that suffer remote NUMA accesses.\n\n"
          "Usage: memwatch COMMAND [options] ...\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with:\n  memwatch record -o run1 -- ./app\n  memwatch report run1\n\n"
          "'memwatch COMMAND --help' gives options and examples.\n",
          out);
}

static const struct mw_command *find_command(const char *name, GError **error)
{
    const char *nearest = nullptr;
    size_t least = 3;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(name, commands[i]->name))
            return commands[i];
        size_t apart = *name && g_str_has_prefix(commands[i]->name, name)
                           ? 1
                           : mw_spelling_distance(name, commands[i]->name);
        if (apart < least) {
            least = apart;
            nearest = commands[i]->name;
        }
    }
    if (nearest)
        mw_fail(error, "'%s' is not a command; did you mean '%s'?", name, nearest);
    else
        mw_fail(error, "'%s' is not a command; see 'memwatch --help'", name);
    return nullptr;
}

static int dispatch(char **words, GError **error)
{
    static const char *const help_words[] = { "--help", "-h", "help", nullptr };
    if (!words[0]) {
        print_help(stderr);
        return MW_EXIT_ERROR;
    }
    if (g_str_equal(words[0], "--version")) {
        puts("memwatch " MW_VERSION);
        return 0;
    }
    bool wants_help = g_strv_contains(help_words, words[0]);
    if (wants_help && !words[1]) {
        print_help(stdout);
        return 0;
    }
    const struct mw_command *command = find_command(words[wants_help], error);
    if (!command)
        return MW_EXIT_ERROR;
    char *help[] = { words[1], "--help", nullptr };
    return command->run(wants_help ? help : words, error);
}

/* GLib would turn what the locale cannot spell into question marks. */
static void print_as_is(const char *text)
{
    fputs(text, stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = nullptr;
    setlocale(LC_CTYPE, "");
    g_set_print_handler(print_as_is);
    int status = dispatch(argv + (argc > 0), &error);
    mw_progress(nullptr, 0);
    if (!error && mw_output_close(stdout, nullptr, &error))
        return status;
    mw_say("%s", error->message);
    return MW_EXIT_ERROR;
}
