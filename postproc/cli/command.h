/* A subcommand is one file in cmd/ that defines a struct mw_command, plus one row in main.c. */
#ifndef MW_COMMAND_H
#define MW_COMMAND_H

#include "cli/message.h"

#define MW_EXIT_ERROR 2

struct mw_command {
    const char *name;
    const char *operands; /* for the usage line, such as "BASE NEW" */
    const char *summary;  /* one line of at most 68 columns */
    const char *examples; /* lines indented by two spaces; more help may follow them */
    int min_operands, max_operands;
    bool runs_program; /* options end at the first operand */
    /* argv[0] is the command's name. Returns the exit status, which is MW_EXIT_ERROR if *error is set. */
    int (*run)(char **argv, GError **error);
};

/*
 * Parses the options in `entries` and `more_entries` (either may be nullptr), and answers --help. Returns the
 * operands, to be freed with g_strfreev, or nullptr. Use G_OPTION_ARG_FILENAME for every text option: it
 * takes the bytes as they are in any locale.
 */
char **mw_command_parse(const struct mw_command *command, char **argv, const GOptionEntry *entries,
                        const GOptionEntry *more_entries, GError **error);

#endif
