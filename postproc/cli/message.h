/* Errors and messages. Functions that can fail take a GError; only main prints it and exits. */
#ifndef MW_MESSAGE_H
#define MW_MESSAGE_H

#include <glib.h>

#define MW_ERROR g_quark_from_static_string("memwatch")

/* Sets the error to "cause; remedy" and returns false. */
bool mw_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes "memwatch: ..." on stderr. */
void mw_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A new valid UTF-8 copy of a user's text, with control characters replaced. Negative bytes: all of it. */
char *mw_printable(const char *text, gssize bytes);

/* Shows how far long work has come, when stderr is a terminal. A nullptr step clears the line. */
void mw_progress(const char *step, double fraction);

#endif
