/* The document's `run`: what was recorded, how far it can be trusted, and the totals. */
#include "report/emitter.h"

#include <math.h>
#include <string.h>

#define MAX_LISTED_THREADS 1024
#define MAX_LISTED_PROCESSES 4096

struct load {
    const struct mw_image *image;
    struct mw_thread_load sum;
    unsigned threads;
};

/* The threads' loads, summed by image. */
static struct load *image_loads(const struct mw_profile *profile)
{
    const struct mw_trace *trace = profile->trace;
    struct load *loads = g_new0(struct load, trace->images->len);
    for (guint i = 0; i < trace->images->len; i++)
        loads[i].image = trace->images->pdata[i];
    for (guint i = 0; i < trace->threads->len; i++) {
        struct load *load = &loads[((const struct mw_thread *)trace->threads->pdata[i])->image->index];
        load->threads++;
        load->sum.samples += profile->threads[i].samples;
        for (int locality = 0; locality < MW_LOCALITIES; locality++)
            load->sum.counts[locality] += profile->threads[i].counts[locality];
    }
    return loads;
}

static const struct mw_image *busiest_image(const struct mw_trace *trace, const struct load *loads)
{
    const struct load *best = loads;
    for (guint i = 1; i < trace->images->len; i++)
        best = loads[i].sum.samples > best->sum.samples ? &loads[i] : best;
    return best->image;
}

/* Leaves out idle ones where there are many, such as the shell commands of a build. */
static json_t *process_list(struct mw_emitter *emitter, const struct load *loads)
{
    guint count = emitter->profile->trace->images->len;
    json_t *list = json_array();
    for (guint i = 0; i < count && json_array_size(list) < MAX_LISTED_PROCESSES; i++) {
        if (!loads[i].sum.samples && count > MAX_LISTED_PROCESSES)
            continue;
        json_t *entry = json_object();
        mw_put_process(emitter, entry, loads[i].image);
        mw_put(entry, "program", json_string(loads[i].image->program));
        mw_put(entry, "complete", json_boolean(loads[i].image->ended));
        mw_put_count(emitter, entry, "threads", loads[i].threads);
        mw_put_count(emitter, entry, "samples", loads[i].sum.samples);
        mw_put_localities(emitter, entry, loads[i].sum.counts);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *thread_list(struct mw_emitter *emitter)
{
    GPtrArray *threads = emitter->profile->trace->threads;
    json_t *list = json_array();
    for (guint i = 0; i < threads->len && json_array_size(list) < MAX_LISTED_THREADS; i++) {
        const struct mw_thread *thread = threads->pdata[i];
        const struct mw_thread_load *load = &emitter->profile->threads[i];
        if (!load->samples && threads->len > MAX_LISTED_THREADS)
            continue;
        json_t *entry = json_object();
        mw_put_thread(emitter, entry, thread);
        mw_put(entry, "name", json_string(thread->name));
        mw_put(entry, "node", mw_emit_node(emitter, load->node));
        mw_put(entry, "samples",
               thread->record.flags & MW_THREAD_UNSAMPLED ? nullptr : mw_emit_count(emitter, load->samples));
        mw_put_localities(emitter, entry, load->counts);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *topology(struct mw_emitter *emitter)
{
    const struct mw_nodes *nodes = emitter->profile->nodes;
    json_t *list = json_array();
    for (unsigned i = 0; i < nodes->count; i++) {
        const struct mw_node *node = &nodes->list[i];
        g_autofree char *cpus =
            node->cpus ? g_strndup(node->cpus, strspn(node->cpus, "0123456789,-")) : nullptr;
        json_t *distances = node->distances[i] ? json_array() : nullptr;
        for (unsigned j = 0; distances && j < nodes->count; j++)
            json_array_append_new(distances, mw_emit_count(emitter, node->distances[j]));
        json_array_append_new(list,
                              json_pack("{si ss? sb sb sb si so?}", "id", node->id, "cpus", cpus, "has_cpus",
                                        node->has_cpus, "has_memory", node->has_memory, "tier", node->is_tier,
                                        "local_memory", nodes->list[node->home].id, "distances", distances));
    }
    return list;
}

static void put_placement(struct mw_emitter *emitter, json_t *json)
{
    const struct mw_profile *profile = emitter->profile;
    size_t count = profile->nodes->count;
    uint64_t load[MW_MAX_NODES] = {};
    for (size_t cell = 0; cell < count * count; cell++)
        load[cell % count] += profile->matrix[cell];
    bool known = profile->nodes->placement != MW_PLACEMENT_UNKNOWN;
    mw_put_localities(emitter, json, profile->counts);
    mw_put_count(emitter, json, "unplaced", profile->counts[MW_UNPLACED]);
    mw_put(json, "inferred", known ? mw_emit_count(emitter, profile->inferred) : nullptr);
    mw_put(json, "node_load", known ? mw_emit_counts(emitter, load, count) : nullptr);
    mw_put(json, "matrix", mw_emit_matrix(emitter, profile->matrix));
    mw_put(json, "virtual_nodes", json_boolean(profile->nodes->is_virtual));
    mw_put(json, "topology", topology(emitter));
}

static void put_population(struct mw_emitter *emitter, json_t *json)
{
    const struct mw_profile *profile = emitter->profile;
    const struct mw_trace *trace = profile->trace;
    g_autoptr(GHashTable) processes = g_hash_table_new(nullptr, nullptr);
    uint64_t missed = 0, thread_count = 0;
    for (guint i = 0; i < trace->images->len; i++) {
        const struct mw_image *image = trace->images->pdata[i];
        if (!mw_profile_selects(profile, image))
            continue;
        /* After an exec the process and its first thread are the same ones. */
        bool is_new = g_hash_table_add(
            processes, GSIZE_TO_POINTER((uint64_t)image->host->index << 32 ^ image->record.pid));
        thread_count += g_hash_table_size(image->threads) - (!is_new && image->first_thread);
        missed += image->end.threads_unseen;
    }
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct mw_thread *thread = trace->threads->pdata[i];
        missed +=
            (thread->record.flags & MW_THREAD_UNSAMPLED) && thread->image->record.source != MW_SOURCE_NONE;
    }
    mw_put_count(emitter, json, "processes", g_hash_table_size(processes));
    mw_put_count(emitter, json, "threads", thread_count);
    mw_put_count(emitter, json, "threads_missed", missed);
}

static void put_object_counts(struct mw_emitter *emitter, json_t *json)
{
    uint64_t sampled = 0, idle = 0;
    for (guint i = 0; i < emitter->profile->objects->len; i++) {
        const struct mw_object *object = emitter->profile->objects->pdata[i];
        sampled += object->count > 0;
        idle += !object->count && object->allocations;
    }
    mw_put_count(emitter, json, "sampled_objects", sampled);
    mw_put_count(emitter, json, "idle_objects", idle);
}

/* Timer samples measure it themselves, for any part of the run and for threads that never ended. */
static json_t *cpu_time(const struct mw_profile *profile)
{
    double sum_ns = 0;
    for (guint i = 0; i < profile->trace->threads->len; i++) {
        const struct mw_thread *thread = profile->trace->threads->pdata[i];
        if (thread->cpu_time_ns && !mw_profile_is_filtered(profile))
            sum_ns += (double)thread->cpu_time_ns;
        else
            sum_ns += (double)profile->threads[i].samples * (double)thread->image->record.period_ns;
    }
    return sum_ns > 0 ? json_real(sum_ns / 1e9) : json_null();
}

static void put_hardware(struct mw_emitter *emitter, json_t *json, const struct mw_image *image)
{
    static const char *const counter_keys[] = { "local_dram", "remote_dram" };
    const struct mw_profile *profile = emitter->profile;
    json_t *events = json_array(), *counters = json_object();
    for (const struct mw_event *event = image->events; event < image->events + MW_MAX_EVENTS; event++)
        if (event->name)
            json_array_append_new(events,
                                  json_pack("{ss so so}", "name", event->name, "period",
                                            mw_emit_count(emitter, event->period), "latency_threshold",
                                            mw_emit_count(emitter, event->latency_threshold)));
    for (size_t kind = 0; kind < G_N_ELEMENTS(counter_keys); kind++)
        if (emitter->counter_names[kind])
            mw_put(counters, counter_keys[kind],
                   json_pack("{ss sI}", "event", emitter->counter_names[kind], "count",
                             (json_int_t)fmin(emitter->counter_totals[kind], 0x1p62)));
    bool classified = profile->levels[MW_LEVEL_UNKNOWN] < profile->addressed;
    mw_put(json, "levels", mw_emit_levels(emitter, profile->levels));
    mw_put(json, "hardware_remote",
           classified ? mw_emit_count(emitter, mw_levels_remote(profile->levels)) : nullptr);
    mw_put(json, "events", events);
    mw_put(json, "counters", counters);
}

static json_t *notes(const struct mw_trace *trace)
{
    static const char *const level_names[] = { "info", "warning", "incomplete" };
    json_t *list = json_array();
    for (int level = MW_NOTE_INCOMPLETE; level >= MW_NOTE_INFO; level--) {
        for (guint i = 0; i < trace->notes->len; i++) {
            const struct mw_note *note = &g_array_index(trace->notes, struct mw_note, i);
            if ((int)note->level == level)
                json_array_append_new(list,
                                      json_pack("{ss ss}", "level", level_names[level], "text", note->text));
        }
    }
    return list;
}

static json_t *unresolved(struct mw_emitter *emitter)
{
    const struct mw_profile *profile = emitter->profile;
    if (!profile->unresolved)
        return json_null();
    return json_pack("{so so}", "samples", mw_emit_count(emitter, profile->unresolved), "most_at",
                     mw_emit_frame(emitter, mw_symbols_frame(profile->symbols, profile->unresolved_frame)));
}

static json_t *selection(struct mw_emitter *emitter)
{
    const struct mw_profile_options *options = &emitter->profile->options;
    if (!mw_profile_is_filtered(emitter->profile))
        return json_null();
    return json_pack("{so* so* ss* so* so*}", "from_s",
                     options->from_ns ? json_real((double)options->from_ns / 1e9) : nullptr, "to_s",
                     options->to_ns ? json_real((double)options->to_ns / 1e9) : nullptr, "phase",
                     options->phase, "pid", options->pid ? mw_emit_count(emitter, options->pid) : nullptr,
                     "rank",
                     options->rank_plus_1 ? mw_emit_count(emitter, options->rank_plus_1 - 1) : nullptr);
}

static void put_origin(struct mw_emitter *emitter, json_t *json, const struct mw_image *image)
{
    const struct mw_trace *trace = emitter->profile->trace;
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(trace->unix_time_ns / 1000000000));
    g_autofree char *started = start ? g_date_time_format_iso8601(start) : nullptr;
    json_t *runs = json_array();
    for (guint i = 0; i < trace->run_names->len; i++)
        json_array_append_new(runs, json_string(trace->run_names->pdata[i]));
    mw_put(json, "program", json_string(image->program));
    mw_put(json, "runs", runs);
    mw_put(json, "started", json_string(started));
    mw_put(json, "duration_s", json_real((double)emitter->profile->duration_ns / 1e9));
    mw_put(json, "cpu_time_s", cpu_time(emitter->profile));
    mw_put(json, "period_ns",
           image->record.period_ns ? mw_emit_count(emitter, image->record.period_ns) : nullptr);
    mw_put(json, "selection", selection(emitter));
}

json_t *mw_emit_run(struct mw_emitter *emitter)
{
    static const char *const sources[] = { MW_SOURCE_NAMES };
    static const char *const placements[] = { "unknown", "measured", "predicted" };
    const struct mw_profile *profile = emitter->profile;
    const struct mw_trace *trace = profile->trace;
    struct load *loads = image_loads(profile);
    const struct mw_image *image = busiest_image(trace, loads);
    json_t *json = json_pack("{ss ss si}", "source", sources[image->record.source], "placement",
                             placements[profile->nodes->placement], "nodes", profile->nodes->count);
    put_population(emitter, json);
    mw_put_count(emitter, json, "samples", profile->samples);
    mw_put_count(emitter, json, "addressed", profile->addressed);
    mw_put_count(emitter, json, "attributed", profile->attributed);
    mw_put(json, "unresolved", unresolved(emitter));
    mw_put_count(emitter, json, "lost", trace->losses[MW_LOSS_SAMPLES] + trace->losses[MW_LOSS_COLLIDED]);
    mw_put(json, "lost_is_minimum", json_boolean(trace->uncounted_losses));
    mw_put_count(emitter, json, "lost_touches", trace->losses[MW_LOSS_TOUCHES]);
    mw_put_count(emitter, json, "throttled", trace->losses[MW_LOSS_THROTTLED]);
    mw_put(json, "complete", json_boolean(trace->complete));
    mw_put(json, "notes", notes(trace));
    mw_put(json, "verdict", mw_emit_verdict(emitter));
    put_object_counts(emitter, json);
    put_origin(emitter, json, image);
    put_placement(emitter, json);
    put_hardware(emitter, json, image);
    mw_put(json, "process_list", process_list(emitter, loads));
    mw_put(json, "thread_list", thread_list(emitter));
    g_free(loads);
    return json;
}
