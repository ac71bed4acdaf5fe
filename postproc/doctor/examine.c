#include "doctor/examine.h"

#include "cli/message.h"

#include <ftw.h>
#include <stdio.h>

/* The workload runs so few operations that the default would give IBS only a handful of samples. */
#define IBS_PERIOD "16000"

const char *mw_source_name(enum mw_source_id source)
{
    static const char *const names[] = { MW_SOURCE_NAMES };
    return names[source];
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static bool record(const char *source, const char *size, const char *dir, bool *apart, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return false;
    const char *argv[] = { self, "record", "-q",     "-o",         dir,  "--source", source,
                           "--", self,     "doctor", "--workload", size, nullptr };
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "MEMWATCH_PLAN");
    if (g_str_equal(source, "ibs"))
        environment = g_environ_setenv(environment, "MEMWATCH_PERIOD", IBS_PERIOD, FALSE);
    g_autofree char *out = nullptr, *complaint = nullptr;
    int status;
    if (!g_spawn_sync(nullptr, (char **)argv, environment, G_SPAWN_DEFAULT, nullptr, nullptr, &out,
                      &complaint, &status, error))
        return false;
    *apart = g_str_equal(out, MW_WORKLOAD_APART);
    const char *cause = g_strstrip(complaint) + (g_str_has_prefix(complaint, "memwatch: ") ? 10 : 0);
    return !status || mw_fail(error, "the test program failed under source %s: %s", source,
                              *cause ? cause : "it was killed; check that 1 GB of memory is free");
}

static struct mw_profile *analyse(const char *dir, bool thorough, bool apart, GError **error)
{
    /* Where a job is confined to one node, only a prediction has the known answer. */
    struct mw_profile_options options = { .nodes = thorough && !apart ? 2 : 0 };
    return mw_profile_open(dir, &options, error);
}

bool mw_examine(const char *source, bool thorough, struct mw_examination *out, GError **error)
{
    g_autofree char *dir = g_dir_make_tmp("memwatch-doctor-XXXXXX", error);
    if (!dir)
        return false;
    bool has_levels = g_str_equal(source, "pebs") || g_str_equal(source, "ibs");
    const char *size = !thorough ? "quick" : has_levels ? "large" : "long";
    out->workload = mw_workload_named(size);
    out->profile =
        record(source, size, dir, &out->apart, error) ? analyse(dir, thorough, out->apart, error) : nullptr;
    nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (!out->profile)
        return false;
    const struct mw_image *image = out->profile->trace->images->pdata[0];
    out->source = image->record.source;
    return true;
}
