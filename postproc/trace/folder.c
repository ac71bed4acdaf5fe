#include "trace/folder.h"

#include "cli/message.h"
#include "trace/reader.h"

#include <errno.h>
#include <unistd.h>

#define LEVELS_ABOVE_FILES 2
#define RUNS_NAMED 5

static void free_image(void *data)
{
    struct mw_image_files *image = data;
    g_free(image->host);
    g_free(image->process);
    g_ptr_array_unref(image->threads);
    g_free(image);
}

static void free_run(void *data)
{
    struct mw_run_files *run = data;
    g_free(run->name);
    g_ptr_array_unref(run->images);
    g_free(run);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Leaves in *refusal the errno of a folder that could not be listed. */
static void find_files(const char *dir, int levels, GPtrArray *paths, int *refusal)
{
    g_autoptr(GDir) listing = g_dir_open(dir, 0, nullptr);
    if (!listing && access(dir, R_OK | X_OK) != 0)
        *refusal = errno;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(dir, name, nullptr);
        if (g_str_has_suffix(name, MW_FILE_SUFFIX) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (levels && g_file_test(path, G_FILE_TEST_IS_DIR))
            find_files(path, levels - 1, paths, refusal);
    }
}

static struct mw_run_files *run_named(GPtrArray *runs, const char *name)
{
    struct mw_run_files *run = runs->len ? runs->pdata[runs->len - 1] : nullptr;
    if (run && g_str_equal(run->name, name))
        return run;
    run = g_new0(struct mw_run_files, 1);
    run->name = g_strdup(name);
    run->images = g_ptr_array_new_with_free_func(free_image);
    g_ptr_array_add(runs, run);
    return run;
}

static struct mw_image_files *add_image(GPtrArray *runs, const char *path)
{
    g_autofree char *host_dir = g_path_get_dirname(path);
    g_autofree char *run_dir = g_path_get_dirname(host_dir);
    g_autofree char *run_name = g_path_get_basename(run_dir);
    struct mw_image_files *image = g_new0(struct mw_image_files, 1);
    image->host = g_path_get_basename(host_dir);
    image->threads = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(run_named(runs, run_name)->images, image);
    return image;
}

/* Sorted paths keep the files of an image, a host and a run together. */
static GPtrArray *group_files(GPtrArray *paths)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func(free_run);
    struct mw_image_files *image = nullptr;
    g_autofree char *current = nullptr;
    g_ptr_array_sort(paths, by_text);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i], *thread_mark = strstr(strrchr(path, '/'), "-t");
        g_autofree char *stem = g_strndup(path, (thread_mark ? thread_mark : strrchr(path, '.')) - path);
        if (!image || !g_str_equal(stem, current)) {
            image = add_image(runs, path);
            g_free(current);
            current = g_steal_pointer(&stem);
        }
        if (thread_mark)
            g_ptr_array_add(image->threads, g_strdup(path));
        else if (!image->process)
            image->process = g_strdup(path);
    }
    return runs;
}

static bool take_start(const struct mw_decoded *record, void *context)
{
    struct mw_run_files *run = context;
    const struct mw_process_record *process = record->fields;
    if (record->kind == MW_RECORD_PROCESS &&
        (!run->unix_time_ns || process->unix_time_ns < run->unix_time_ns))
        run->unix_time_ns = process->unix_time_ns;
    return false;
}

static int by_start(const void *a, const void *b)
{
    const struct mw_run_files *x = *(void *const *)a, *y = *(void *const *)b;
    return (x->unix_time_ns > y->unix_time_ns) - (x->unix_time_ns < y->unix_time_ns);
}

static void sort_runs(GPtrArray *runs)
{
    for (guint i = 0; runs->len > 1 && i < runs->len; i++) {
        struct mw_run_files *run = runs->pdata[i];
        for (guint j = 0; j < run->images->len; j++) {
            const struct mw_image_files *image = run->images->pdata[j];
            if (image->process)
                mw_read_file(image->process, &(uint64_t){ UINT64_MAX }, take_start, run);
        }
    }
    g_ptr_array_sort(runs, by_start);
}

static bool select_runs(GPtrArray *runs, const char *dir, const char *which, GError **error)
{
    if (which && !g_ascii_strcasecmp(which, "all"))
        return true;
    g_autoptr(GString) names = g_string_new(nullptr);
    for (guint i = runs->len; i-- > 0;) {
        const struct mw_run_files *run = runs->pdata[i];
        if (!which || !g_ascii_strcasecmp(which, "latest") || g_str_equal(which, run->name)) {
            g_ptr_array_set_size(runs, (int)i + 1);
            g_ptr_array_remove_range(runs, 0, i);
            return true;
        }
        if (runs->len - i <= RUNS_NAMED)
            g_string_append_printf(names, ", %s", run->name);
    }
    return mw_fail(error, "%s has no run '%s'; give --run one of: latest, all%s", dir, which, names->str);
}

static void explain_absence(const char *dir, int refusal, GError **error)
{
    if (g_file_test(dir, G_FILE_TEST_IS_REGULAR))
        mw_fail(error, "%s is a file, not a recording; give the folder that 'memwatch record' wrote", dir);
    else if (refusal == EACCES)
        mw_fail(error, "cannot read %s: %s; a recording is private to the user who made it", dir,
                g_strerror(refusal));
    else if (refusal)
        mw_fail(error, "cannot read %s: %s; give the folder that 'memwatch record' wrote", dir,
                g_strerror(refusal));
    else
        mw_fail(error, "%s holds no recording; make one with 'memwatch record -o DIR -- PROGRAM'", dir);
}

GPtrArray *mw_folder_runs(const char *dir, const char *which, unsigned *available, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *absolute = g_canonicalize_filename(dir, nullptr);
    int refusal = 0;
    find_files(absolute, LEVELS_ABOVE_FILES, paths, &refusal);
    if (!paths->len) {
        explain_absence(dir, refusal, error);
        return nullptr;
    }
    g_autoptr(GPtrArray) runs = group_files(paths);
    *available = runs->len;
    sort_runs(runs);
    return select_runs(runs, dir, which, error) ? g_steal_pointer(&runs) : nullptr;
}
