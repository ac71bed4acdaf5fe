#include "analysis/profile.h"

#include "analysis/intake.h"
#include "analysis/objects.h"
#include "cli/message.h"

#include <string.h>

bool mw_profile_is_filtered(const struct mw_profile *profile)
{
    const struct mw_profile_options *options = &profile->options;
    return options->from_ns || options->to_ns || options->phase || options->pid || options->rank_plus_1;
}

bool mw_profile_selects(const struct mw_profile *profile, const struct mw_image *image)
{
    const struct mw_profile_options *options = &profile->options;
    return (!options->pid || options->pid == image->record.pid) &&
           (!options->rank_plus_1 || options->rank_plus_1 == image->record.rank_plus_1);
}

static int by_cost(const void *a, const void *b)
{
    const struct mw_object *x = *(void *const *)a, *y = *(void *const *)b;
    const uint64_t costs[][2] = {
        { x->remote_latency, y->remote_latency },
        { x->counts[MW_REMOTE], y->counts[MW_REMOTE] },
        { x->latency, y->latency },
        { x->count, y->count },
        { x->bytes, y->bytes },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        if (costs[i][0] != costs[i][1])
            return costs[i][0] > costs[i][1] ? -1 : 1;
    return strcmp(x->id, y->id);
}

static bool check_phase(const struct mw_trace *trace, const char *phase, GError **error)
{
    const guint most_named = 10;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < trace->images->len; i++) {
        GArray *phases = ((const struct mw_image *)trace->images->pdata[i])->phases;
        for (guint j = 0; j < phases->len; j++) {
            const char *name = g_array_index(phases, struct mw_mark, j).phase;
            if (!g_strcmp0(name, phase))
                return true;
            if (name && names->len < most_named && !g_ptr_array_find(names, name, nullptr))
                g_ptr_array_add(names, (char *)name);
        }
    }
    if (!names->len)
        return mw_fail(error,
                       "the program marked no phases; mark them through memwatch.h, or use --from and --to");
    g_ptr_array_add(names, nullptr);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return mw_fail(error, "the run has no phase '%s'; give one of: %s", phase, list);
}

static bool check_selection(struct mw_profile *profile, GError **error)
{
    const struct mw_profile_options *options = &profile->options;
    bool any = false;
    for (guint i = 0; i < profile->trace->images->len; i++) {
        const struct mw_image *image = profile->trace->images->pdata[i];
        profile->duration_ns = MAX(profile->duration_ns, mw_host_elapsed_ns(image->host, image->end_ns));
        any |= mw_profile_selects(profile, image);
    }
    if (!any)
        return mw_fail(
            error, "the run has no such process or rank; 'memwatch report' without that option lists them");
    if (options->from_ns > profile->duration_ns)
        return mw_fail(error, "--from is past the end of the run, which lasted %.3f s; give an earlier time",
                       (double)profile->duration_ns / 1e9);
    return !options->phase || check_phase(profile->trace, options->phase, error);
}

struct mw_profile *mw_profile_open(const char *dir, const struct mw_profile_options *options, GError **error)
{
    struct mw_trace *trace = mw_trace_open(dir, options->run, error);
    if (!trace)
        return nullptr;
    struct mw_profile *profile = g_new0(struct mw_profile, 1);
    profile->options = *options;
    profile->trace = trace;
    profile->objects = g_ptr_array_new_with_free_func(mw_object_free);
    if (!check_selection(profile, error)) {
        mw_profile_close(profile);
        return nullptr;
    }
    profile->symbols = mw_symbols_new(trace, options->root);
    profile->nodes = mw_nodes_new(trace, options->nodes);
    profile->matrix = g_new0(uint64_t, profile->nodes->count * profile->nodes->count);
    profile->threads = g_new0(struct mw_thread_load, trace->threads->len);
    for (guint i = 0; i < trace->threads->len; i++)
        profile->threads[i].node = MW_NO_NODE;
    mw_intake_samples(profile);
    g_ptr_array_sort(profile->objects, by_cost);
    return profile;
}

void mw_profile_close(struct mw_profile *profile)
{
    if (!profile)
        return;
    g_ptr_array_unref(profile->objects);
    g_free(profile->store);
    g_free(profile->threads);
    g_free(profile->matrix);
    mw_nodes_free(profile->nodes);
    mw_symbols_free(profile->symbols);
    mw_trace_close(profile->trace);
    g_free(profile);
}
