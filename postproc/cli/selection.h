/* The options of every command that reads a recording: --nodes, --run, --from, --to, --phase, --pid, --rank,
 * --root. */
#ifndef MW_SELECTION_H
#define MW_SELECTION_H

#include "analysis/profile.h"
#include "cli/command.h"

/* mw_command_parse with those options added. The texts in *options last as long as the program. */
char **mw_selection_parse(const struct mw_command *command, char **argv, const GOptionEntry *entries,
                          struct mw_profile_options *options, GError **error);

/* Reads a whole number for an option. A nullptr text leaves *value alone. */
bool mw_option_number(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *value,
                      GError **error);

#endif
