/* Chooses a row from a command's table of output formats. Each row starts with a struct mw_format_name. */
#ifndef MW_FORMATS_H
#define MW_FORMATS_H

#include "cli/message.h"

struct mw_format_name {
    const char *name;
    const char *extension; /* of a file named by -o that implies the format */
};

struct mw_format_table {
    const void *rows;
    size_t count, row_bytes;
};

#define MW_FORMAT_TABLE(rows) ((struct mw_format_table){ rows, G_N_ELEMENTS(rows), sizeof(*(rows)) })

/* "text, json, ...", as a new string. */
char *mw_format_names(struct mw_format_table table);

/* By name; without one, by the path's extension; else the first. `name` and `path` may be nullptr. */
const void *mw_format_find(struct mw_format_table table, const char *name, const char *path, GError **error);

#endif
