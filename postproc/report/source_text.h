/* Lines of the profiled program's source files, as they are on this machine now. */
#ifndef MW_SOURCE_TEXT_H
#define MW_SOURCE_TEXT_H

#include <glib.h>

struct mw_source_text;

/* Files are looked for under `root` first, unless it is nullptr: by their full path, then by their name. */
struct mw_source_text *mw_source_text_new(const char *root);
void mw_source_text_free(struct mw_source_text *sources);

/*
 * A new printable copy of a line (the first is 1), with tabs expanded and very long ones cut. nullptr if
 * there is no such line, or the path is not that of a text file of at most 16 MiB.
 */
char *mw_source_text_line(struct mw_source_text *sources, const char *path, unsigned line);

#endif
