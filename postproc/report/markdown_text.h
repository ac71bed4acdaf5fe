/* Users' text in Markdown. */
#ifndef MW_MARKDOWN_TEXT_H
#define MW_MARKDOWN_TEXT_H

#include <stdio.h>

/* Writes printable text so that it shows as it is within a line or a table cell: no markup, link or mention.
 */
void mw_markdown_put(FILE *out, const char *text);

/* The same, between two pieces of our own markup. */
void mw_markdown_between(FILE *out, const char *before, const char *text, const char *after);

#endif
