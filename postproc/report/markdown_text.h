/* Users' text in Markdown. */
#ifndef MW_MARKDOWN_TEXT_H
#define MW_MARKDOWN_TEXT_H

#include <stdio.h>

/* Writes printable text so that it shows as it is within a line or a table cell: no markup, link or mention.
 */
void mw_markdown_put(FILE *out, const char *text);

#endif
