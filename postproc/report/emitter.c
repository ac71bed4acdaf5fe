/* A report of 50,000 objects repeats the same frames and small numbers many times over, so they are shared.
 */
#include "report/emitter.h"

static void sum_counters(struct mw_emitter *emitter)
{
    GPtrArray *threads = emitter->profile->trace->threads;
    for (guint i = 0; i < threads->len; i++) {
        const struct mw_thread *thread = threads->pdata[i];
        for (size_t kind = 0; kind < G_N_ELEMENTS(thread->counters); kind++) {
            emitter->counter_totals[kind] += thread->counters[kind].value;
            if (thread->counters[kind].name)
                emitter->counter_names[kind] = thread->counters[kind].name;
        }
    }
}

void mw_emitter_init(struct mw_emitter *emitter, const struct mw_profile *profile)
{
    struct mw_diagnosis *diagnosis = mw_diagnosis_new(profile);
    size_t frames = mw_symbols_frame_count(profile->symbols);
    *emitter = (struct mw_emitter){
        .profile = profile,
        .diagnosis = diagnosis,
        .frames = g_new0(json_t *, frames),
        .same_line = g_new(uint32_t, frames),
        .tally = { g_new0(uint32_t, (frames + 1) * MW_CAUSES + profile->trace->threads->len),
                   g_array_new(FALSE, FALSE, sizeof(struct mw_tally_row)) },
    };
    for (size_t i = 0; i < frames; i++)
        emitter->same_line[i] = mw_symbols_frame(profile->symbols, i)->same_line;
    for (int i = 0; i < MW_SHARED_NUMBERS; i++)
        emitter->numbers[i] = json_integer(i);
    /* The counters cover whole threads, so they say nothing of a part of the run. */
    if (!mw_profile_is_filtered(profile))
        sum_counters(emitter);
}

void mw_emitter_clear(struct mw_emitter *emitter)
{
    for (size_t i = 0; i < mw_symbols_frame_count(emitter->profile->symbols); i++)
        json_decref(emitter->frames[i]);
    for (int i = 0; i < MW_SHARED_NUMBERS; i++)
        json_decref(emitter->numbers[i]);
    for (int i = 0; i < MW_PATTERNS; i++)
        json_decref(emitter->plain_advice[i]);
    mw_diagnosis_free(emitter->diagnosis);
    g_free(emitter->frames);
    g_free(emitter->same_line);
    g_free(emitter->tally.row_plus_1);
    g_array_unref(emitter->tally.rows);
}

void mw_tally_add(struct mw_tally *tally, uint32_t key, const struct mw_access *access)
{
    if (!tally->row_plus_1[key]) {
        g_array_append_vals(tally->rows, &(struct mw_tally_row){ .key = key, .example = access }, 1);
        tally->row_plus_1[key] = tally->rows->len;
    }
    struct mw_tally_row *row = &g_array_index(tally->rows, struct mw_tally_row, tally->row_plus_1[key] - 1);
    row->samples++;
    row->stores += (access->flags & MW_SAMPLE_STORE) != 0;
    row->counts[access->locality]++;
}

static bool costs_more(const struct mw_tally_row *a, const struct mw_tally_row *b)
{
    return a->counts[MW_REMOTE] != b->counts[MW_REMOTE] ? a->counts[MW_REMOTE] > b->counts[MW_REMOTE]
                                                        : a->samples > b->samples;
}

GArray *mw_tally_finish(struct mw_tally *tally, unsigned most)
{
    GArray *best = g_array_new(FALSE, FALSE, sizeof(struct mw_tally_row));
    for (guint i = 0; i < tally->rows->len; i++) {
        const struct mw_tally_row *row = &g_array_index(tally->rows, struct mw_tally_row, i);
        guint place = best->len;
        while (place && costs_more(row, &g_array_index(best, struct mw_tally_row, place - 1)))
            place--;
        if (place < most)
            g_array_insert_vals(best, place, row, 1);
        if (best->len > most)
            g_array_set_size(best, most);
        tally->row_plus_1[row->key] = 0;
    }
    g_array_set_size(tally->rows, 0);
    return best;
}

json_t *mw_emit_count(struct mw_emitter *emitter, uint64_t count)
{
    return count < MW_SHARED_NUMBERS ? json_incref(emitter->numbers[count])
                                     : json_integer((json_int_t)MIN(count, INT64_MAX));
}

void mw_put(json_t *json, const char *key, json_t *value)
{
    json_object_set_new_nocheck(json, key, value ? value : json_null());
}

void mw_put_count(struct mw_emitter *emitter, json_t *json, const char *key, uint64_t count)
{
    mw_put(json, key, mw_emit_count(emitter, count));
}

static json_t *new_frame(struct mw_emitter *emitter, const struct mw_frame *frame)
{
    json_t *json =
        json_pack("{ss ss? so? ss*}", "function", frame->function, "file", frame->file, "line",
                  frame->line ? mw_emit_count(emitter, frame->line) : nullptr, "path", frame->path);
    if (!frame->line && frame->binary)
        mw_put(json, "module", json_string(mw_symbols_text(emitter->profile->symbols, frame->binary->name)));
    return json;
}

json_t *mw_emit_frame(struct mw_emitter *emitter, const struct mw_frame *frame)
{
    if (!frame)
        return json_null();
    json_t **shared = &emitter->frames[frame->same_line];
    if (!*shared)
        *shared = new_frame(emitter, frame);
    return json_incref(*shared);
}

json_t *mw_emit_counts(struct mw_emitter *emitter, const uint64_t *counts, size_t length)
{
    json_t *list = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(list, mw_emit_count(emitter, counts[i]));
    return list;
}

json_t *mw_emit_matrix(struct mw_emitter *emitter, const uint64_t *cells)
{
    const struct mw_nodes *nodes = emitter->profile->nodes;
    if (nodes->placement == MW_PLACEMENT_UNKNOWN)
        return json_null();
    json_t *rows = json_array();
    for (size_t i = 0; i < nodes->count; i++)
        json_array_append_new(rows, mw_emit_counts(emitter, cells + i * nodes->count, nodes->count));
    return rows;
}

json_t *mw_emit_levels(struct mw_emitter *emitter, const uint64_t levels[MW_LEVELS])
{
    json_t *json = json_object();
    for (int level = 0; level < MW_LEVELS; level++)
        mw_put_count(emitter, json, mw_level_names[level], levels[level]);
    return json;
}

json_t *mw_emit_node(struct mw_emitter *emitter, uint8_t node)
{
    const struct mw_nodes *nodes = emitter->profile->nodes;
    if (node == MW_NO_NODE || nodes->placement == MW_PLACEMENT_UNKNOWN)
        return json_null();
    return mw_emit_count(emitter, nodes->list[node].id);
}

void mw_put_localities(struct mw_emitter *emitter, json_t *json, const uint64_t counts[MW_LOCALITIES])
{
    bool known = emitter->profile->nodes->placement != MW_PLACEMENT_UNKNOWN;
    mw_put(json, "local", known ? mw_emit_count(emitter, counts[MW_LOCAL]) : nullptr);
    mw_put(json, "remote", known ? mw_emit_count(emitter, counts[MW_REMOTE]) : nullptr);
    if (emitter->profile->counts[MW_TIER])
        mw_put_count(emitter, json, "tier", counts[MW_TIER]);
}

void mw_put_thread(struct mw_emitter *emitter, json_t *json, const struct mw_thread *thread)
{
    mw_put_count(emitter, json, "thread", thread->index);
    mw_put_count(emitter, json, "pid", thread->image->record.pid);
    mw_put_count(emitter, json, "tid", thread->record.tid);
}

void mw_put_process(struct mw_emitter *emitter, json_t *json, const struct mw_image *image)
{
    mw_put(json, "host", json_string(image->host->name));
    mw_put_count(emitter, json, "pid", image->record.pid);
    mw_put(json, "rank",
           image->record.rank_plus_1 ? mw_emit_count(emitter, image->record.rank_plus_1 - 1) : nullptr);
}
