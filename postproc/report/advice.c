/* The document's `advice` and `verdict`. */
#include "advice/wording.h"
#include "report/emitter.h"

#include <inttypes.h>
#include <math.h>

static json_t *share(double value)
{
    return json_real(round(CLAMP(value, 0, 1) * 1000) / 1000);
}

static json_t *cache_line(struct mw_emitter *emitter, const GArray *fields)
{
    json_t *list = json_array();
    const struct mw_field *first = (const struct mw_field *)fields->data;
    for (const struct mw_field *field = first; field < first + fields->len; field++) {
        const struct mw_access *access = field->example;
        json_t *entry = json_pack("{ss sb}", "object", field->object->id, "written", field->is_written);
        mw_put_count(emitter, entry, "offset", access->offset);
        mw_put_count(emitter, entry, "line_offset", access->address % MW_LINE_BYTES);
        mw_put_count(emitter, entry, "thread", access->thread);
        mw_put_count(emitter, entry, "samples", (uint64_t)field->samples);
        mw_put(entry, "frame",
               mw_emit_frame(emitter, mw_symbols_frame(emitter->profile->symbols, access->frame)));
        json_array_append_new(list, entry);
    }
    uint64_t address = first->example->address;
    return json_pack("{so so}", "address", json_sprintf("0x%" PRIx64, address - address % MW_LINE_BYTES),
                     "fields", list);
}

static json_t *new_advice(struct mw_emitter *emitter, const struct mw_advice *advice)
{
    g_autoptr(GPtrArray) sentences = mw_advice_evidence(emitter->diagnosis, advice);
    json_t *evidence = json_array();
    for (guint i = 0; i < sentences->len; i++)
        json_array_append_new(evidence, json_string(sentences->pdata[i]));
    json_t *expected = advice->has_forecast
                           ? json_pack("{so so}", "remote_share", share(advice->remote_after),
                                       "busiest_node_share", share(advice->busiest_after))
                           : nullptr;
    json_t *json = json_pack("{ss ss ss so so so?}", "action", mw_action_names[advice->action], "pattern",
                             mw_pattern_names[advice->pattern], "summary",
                             mw_advice_summary(emitter->diagnosis, advice), "evidence", evidence, "change",
                             mw_emit_frame(emitter, advice->change), "expected", expected);
    if (advice->action != MW_ACTION_NONE)
        mw_put(json, "share_of_run", share(advice->stake));
    if (advice->pattern == MW_PATTERN_CACHE_RESIDENT)
        mw_put_count(emitter, json, "hot_bytes", (uint64_t)advice->usage.hot_bytes);
    if (advice->action == MW_ACTION_PAD && advice->contention.worst_line)
        mw_put(json, "cache_line", cache_line(emitter, advice->contention.worst_line));
    return json;
}

json_t *mw_emit_advice(struct mw_emitter *emitter, const struct mw_object *object)
{
    struct mw_advice advice = mw_diagnosis_of(emitter->diagnosis, object);
    if (advice.usage.points)
        return new_advice(emitter, &advice);
    json_t **shared = &emitter->plain_advice[advice.pattern];
    if (!*shared)
        *shared = new_advice(emitter, &advice);
    return json_incref(*shared);
}

json_t *mw_emit_verdict(struct mw_emitter *emitter)
{
    enum mw_worth worth = emitter->diagnosis->worth;
    g_autofree char *summary = mw_diagnosis_verdict(emitter->diagnosis);
    return json_pack("{so? ss}", "worth_acting",
                     worth == MW_WORTH_UNKNOWN ? nullptr : json_boolean(worth == MW_WORTH_ACTING), "summary",
                     summary);
}
