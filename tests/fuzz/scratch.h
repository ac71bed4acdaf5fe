/* A folder for one input's files, inside the working folder. */
#ifndef FUZZ_SCRATCH_H
#define FUZZ_SCRATCH_H

#include <glib.h>
#include <glib/gstdio.h>

#define SCRATCH "scratch"

static inline void remove_tree(const char *path)
{
    GDir *folder = g_dir_open(path, 0, nullptr);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, nullptr);
        remove_tree(inner);
    }
    if (folder)
        g_dir_close(folder);
    g_remove(path);
}

#endif
