/* Where a command's result goes: the file named by -o, or standard output. */
#ifndef MW_OUTPUT_H
#define MW_OUTPUT_H

#include <glib.h>
#include <stdio.h>

/* A nullptr path or "-" is standard output. Open late, so that a failed command leaves an old file alone. */
FILE *mw_output_open(const char *path, GError **error);

/* Reports any write that failed. A reader that went away is not a failure. */
bool mw_output_close(FILE *out, const char *path, GError **error);

/* True for a terminal, unless NO_COLOR is set or TERM is dumb. */
bool mw_output_has_colour(FILE *out);

#endif
