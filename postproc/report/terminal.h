/* Lays text out for an 80-column terminal. Texts are UTF-8. */
#ifndef MW_TERMINAL_H
#define MW_TERMINAL_H

#include "report/document.h"

#include <stdio.h>

#define MW_COLUMNS 80

/* Short texts returned by value, so that several can go into one printf. */
struct mw_cell {
    char text[32];
};

struct mw_cell mw_cell_count(double count);            /* 1,234,567 */
struct mw_cell mw_cell_bytes(double bytes);            /* 64 MiB */
struct mw_cell mw_cell_share(double part, double all); /* 75%, <1%, or a dash when `all` is 0 */

/* The remote share of anything with `local` and `remote`; a dash where that was not measured. */
struct mw_cell mw_cell_remote(const json_t *counts);

/* An object's samples, and their share of the run's; a dash where the run saw no access. */
struct mw_cell mw_cell_samples(const json_t *run, const json_t *object);
struct mw_cell mw_cell_part_of_run(const json_t *run, const json_t *object);

/* A new copy that fits, with its middle left out if need be. Template arguments and offsets go first. */
char *mw_terminal_fit(const char *text, unsigned columns);

/* A blank line, then the heading: bold where colour is welcome. */
void mw_terminal_heading(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes the label, padded to `indent` columns, then the text, wrapped and indented to match. */
void mw_terminal_field(FILE *out, unsigned indent, const char *label, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Samples by the thread's node (rows) and the page's node (columns), as shares of the whole. */
void mw_terminal_matrix(FILE *out, const json_t *run, const json_t *matrix);

#endif
