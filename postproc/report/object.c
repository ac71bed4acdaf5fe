/* An object's entry in the document. */
#include "report/emitter.h"

#include <math.h>

#define DETAILED_LINES 8

static const char *const cause_names[MW_CAUSES] = {
    [MW_CAUSE_FIRST_TOUCH] = "first-touch",
    [MW_CAUSE_POLICY] = "policy",
    [MW_CAUSE_RECYCLED] = "recycled",
    [MW_CAUSE_INFERRED] = "inferred",
};

static json_t *line_entry(struct mw_emitter *emitter, uint32_t frame, const struct mw_tally_row *row)
{
    json_auto_t *place = frame == MW_NO_INDEX
                             ? json_pack("{sn sn sn}", "function", "file", "line")
                             : mw_emit_frame(emitter, mw_symbols_frame(emitter->profile->symbols, frame));
    json_t *json = json_copy(place);
    mw_put_count(emitter, json, "samples", row->samples);
    mw_put_localities(emitter, json, row->counts);
    return json;
}

static void put_access_lines(struct mw_emitter *emitter, json_t *json, const struct mw_object *object,
                             unsigned most)
{
    for (size_t i = 0; i < object->count; i++)
        mw_tally_add(&emitter->tally, emitter->same_line[object->accesses[i].frame], &object->accesses[i]);
    g_autoptr(GArray) rows = mw_tally_finish(&emitter->tally, most);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct mw_tally_row *row = &g_array_index(rows, struct mw_tally_row, i);
        json_t *entry = line_entry(emitter, row->key, row);
        mw_put_count(emitter, entry, "stores", row->stores);
        json_array_append_new(list, entry);
        const char *compiler =
            i ? nullptr : mw_symbols_frame(emitter->profile->symbols, row->example->frame)->compiler;
        if (compiler)
            mw_put(json, "compiler", json_string(compiler));
    }
    mw_put(json, "access_lines", list);
}

static uint32_t touch_key(const struct mw_emitter *emitter, const struct mw_access *access)
{
    uint32_t line_plus_1 =
        access->touch_frame == MW_NO_INDEX ? 0 : emitter->same_line[access->touch_frame] + 1;
    return line_plus_1 * MW_CAUSES + access->cause;
}

/* Of the threads that touched pages from this line, names the one whose pages cost most. */
static void put_touchers(struct mw_emitter *emitter, json_t *json, const struct mw_object *object,
                         uint32_t key)
{
    for (size_t i = 0; i < object->count; i++)
        if (touch_key(emitter, &object->accesses[i]) == key)
            mw_tally_add(&emitter->tally, object->accesses[i].toucher, &object->accesses[i]);
    mw_put_count(emitter, json, "threads", emitter->tally.rows->len);
    g_autoptr(GArray) rows = mw_tally_finish(&emitter->tally, 1);
    mw_put_count(emitter, json, "thread", g_array_index(rows, struct mw_tally_row, 0).key);
}

static json_t *first_touches(struct mw_emitter *emitter, const struct mw_object *object, unsigned most)
{
    for (size_t i = 0; i < object->count; i++)
        if (object->accesses[i].cause != MW_CAUSE_UNKNOWN)
            mw_tally_add(&emitter->tally, touch_key(emitter, &object->accesses[i]), &object->accesses[i]);
    g_autoptr(GArray) rows = mw_tally_finish(&emitter->tally, most);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const struct mw_tally_row *row = &g_array_index(rows, struct mw_tally_row, i);
        json_t *entry = line_entry(emitter, row->example->touch_frame, row);
        mw_put(entry, "cause", json_string(cause_names[row->example->cause]));
        put_touchers(emitter, entry, object, row->key);
        json_array_append_new(list, entry);
    }
    return list;
}

static void put_identity(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    json_t *stack = json_array();
    for (guint i = 0; i < object->stack->len; i++)
        json_array_append_new(stack, mw_emit_frame(emitter, object->stack->pdata[i]));
    mw_put(json, "id", json_string(object->id));
    mw_put(json, "name", json_string(object->name));
    mw_put(json, "kind", json_string(object->kind));
    mw_put(json, "site", mw_emit_frame(emitter, object->site));
    if (object->site && object->site->variable)
        mw_put(json, "variable", json_string(object->site->variable));
    if (object->via)
        mw_put(json, "via", mw_emit_frame(emitter, object->via));
    if (object->file)
        mw_put(json, "file", json_string(object->file));
    mw_put(json, "stack", stack);
}

static void put_counts(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    uint64_t largest = 0, loads = 0, stores = 0;
    for (size_t i = 0; i < object->count; i++) {
        largest = MAX(largest, object->accesses[i].block_bytes);
        loads += (object->accesses[i].flags & MW_SAMPLE_LOAD) != 0;
        stores += (object->accesses[i].flags & MW_SAMPLE_STORE) != 0;
    }
    mw_put(json, "allocations", object->counted ? mw_emit_count(emitter, object->allocations) : nullptr);
    mw_put(json, "bytes", object->counted ? mw_emit_count(emitter, object->bytes) : nullptr);
    mw_put(json, "largest_block", largest ? mw_emit_count(emitter, largest) : nullptr);
    mw_put_count(emitter, json, "samples", object->count);
    mw_put_count(emitter, json, "loads", loads);
    mw_put_count(emitter, json, "stores", stores);
    mw_put_localities(emitter, json, object->counts);
    mw_put_count(emitter, json, "unplaced", object->counts[MW_UNPLACED]);
}

static json_t *counted_accesses(const struct mw_traffic *traffic)
{
    return json_pack("{sI sI sI}", "samples", (json_int_t)traffic->samples, "accesses",
                     (json_int_t)traffic->accesses, "per_sample",
                     (json_int_t)ceil(exp(traffic->log_pace_sum / traffic->samples)));
}

json_t *mw_emit_object(struct mw_emitter *emitter, const struct mw_object *object, bool detailed)
{
    json_t *json = json_object();
    put_identity(emitter, json, object);
    put_counts(emitter, json, object);
    mw_put(json, "advice", mw_emit_advice(emitter, object));
    mw_put(json, "first_touch", first_touches(emitter, object, detailed ? DETAILED_LINES : 1));
    put_access_lines(emitter, json, object, detailed ? DETAILED_LINES : 1);
    if (object->traffic.samples)
        mw_put(json, "counted", counted_accesses(&object->traffic));
    if (object->count && emitter->profile->hardware)
        mw_put_hardware(emitter, json, object);
    if (object->count && detailed)
        mw_put_detail(emitter, json, object);
    return json;
}
