#include "report/source_text.h"

#include "cli/message.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16 << 20)
#define MAX_LINE_BYTES 400
#define TAB_COLUMNS 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct mw_source_text {
    char *root;
    GHashTable *files; /* path to a GPtrArray of lines, which is empty if the file cannot be read */
};

struct mw_source_text *mw_source_text_new(const char *root)
{
    struct mw_source_text *sources = g_new(struct mw_source_text, 1);
    sources->root = g_strdup(root);
    sources->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return sources;
}

void mw_source_text_free(struct mw_source_text *sources)
{
    if (!sources)
        return;
    g_hash_table_unref(sources->files);
    g_free(sources->root);
    g_free(sources);
}

/* The path comes from a recording, so it may name a device or a pipe. Files in /proc have no size. */
static char *read_text(const char *path)
{
    struct stat status;
    g_autofree char *text = nullptr;
    size_t bytes;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_FILE_BYTES || !g_file_get_contents(path, &text, &bytes, nullptr))
        return nullptr;
    return strlen(text) == bytes ? g_steal_pointer(&text) : nullptr;
}

static char *find_text(const char *root, const char *path)
{
    if (!root)
        return read_text(path);
    g_autofree char *name = g_path_get_basename(path), *by_path = g_build_filename(root, path, nullptr),
                    *by_name = g_build_filename(root, name, nullptr);
    char *text = read_text(by_path);
    text = text ? text : read_text(by_name);
    return text ? text : read_text(path);
}

static GPtrArray *split_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    while (*text) {
        size_t bytes = strcspn(text, "\r\n");
        g_ptr_array_add(lines, g_strndup(text, MIN(bytes, MAX_LINE_BYTES)));
        text += bytes;
        text += *text == '\r';
        text += *text == '\n';
    }
    return lines;
}

char *mw_source_text_line(struct mw_source_text *sources, const char *path, unsigned line)
{
    GPtrArray *lines = g_hash_table_lookup(sources->files, path);
    if (!lines) {
        g_autofree char *text = find_text(sources->root, path);
        lines = split_lines(text ? text : "");
        g_hash_table_insert(sources->files, g_strdup(path), lines);
    }
    if (!line || line > lines->len)
        return nullptr;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (const char *at = lines->pdata[line - 1]; *at; at++) {
        if (*at == '\t')
            g_string_append_printf(text, "%*s", (int)(TAB_COLUMNS - text->len % TAB_COLUMNS), "");
        else
            g_string_append_c(text, *at);
    }
    return mw_printable(g_strchomp(text->str), -1);
}
