/* The words and cells of a verdict that its formats share. */
#ifndef MW_VIEW_H
#define MW_VIEW_H

#include "report/document.h"

#include <stdio.h>

/* A format is one file that defines a writer, plus one row in delivery.c. */
typedef void mw_verdict_writer(const json_t *verdict, FILE *out);

mw_verdict_writer mw_verdict_write_text;
mw_verdict_writer mw_verdict_write_markdown;
mw_verdict_writer mw_verdict_write_junit;
mw_verdict_writer mw_verdict_write_html;

/* The keys of a finding's `lines`, with their labels. Ends with a nullptr key. */
extern const struct mw_line_label {
    const char *key, *label;
} mw_line_labels[];

const char *mw_view_line(const json_t *lines, const struct mw_line_label *line);

/* "Worse", "Unsure" or "Better" for a finding. */
const char *mw_view_label(const json_t *finding);

/* A sentence about the side under `key`, as a new string; nullptr if the verdict has none. */
char *mw_view_side(const json_t *verdict, const char *key);

/* The entries that were judged: objects of a diff, limits of a check. */
const json_t *mw_view_entries(const json_t *verdict);

/*
 * The table, as a new array of string vectors. The first row has the headings, and the first column the
 * names. Beyond `most` rows, only those with a finding are kept; *left_out is how many were not.
 */
GPtrArray *mw_view_table(const json_t *verdict, unsigned most, unsigned *left_out);

#endif
