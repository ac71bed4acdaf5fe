#include "cli/formats.h"

static const struct mw_format_name *row_at(struct mw_format_table table, size_t index)
{
    return (const struct mw_format_name *)((const char *)table.rows + index * table.row_bytes);
}

char *mw_format_names(struct mw_format_table table)
{
    GString *names = g_string_new(row_at(table, 0)->name);
    for (size_t i = 1; i < table.count; i++)
        g_string_append_printf(names, ", %s", row_at(table, i)->name);
    return g_string_free(names, FALSE);
}

const void *mw_format_find(struct mw_format_table table, const char *name, const char *path, GError **error)
{
    for (size_t i = 0; i < table.count; i++) {
        const struct mw_format_name *row = row_at(table, i);
        if (name ? !g_ascii_strcasecmp(name, row->name) : path && g_str_has_suffix(path, row->extension))
            return row;
    }
    if (!name)
        return table.rows;
    g_autofree char *names = mw_format_names(table);
    mw_fail(error, "--format is '%s'; give one of: %s", name, names);
    return nullptr;
}
