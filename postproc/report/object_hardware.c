/* What PEBS and IBS add to an object: memory levels, latency, and estimates of whole counts. */
#include "report/emitter.h"

#include <math.h>

static int by_value(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static json_t *latency(struct mw_emitter *emitter, const struct mw_object *object)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    for (size_t i = 0; i < object->count; i++)
        if (object->accesses[i].latency)
            g_array_append_val(values, object->accesses[i].latency);
    uint16_t *cycles = (uint16_t *)values->data;
    size_t count = values->len;
    if (!count)
        return json_null();
    qsort(cycles, count, sizeof(*cycles), by_value);
    bool known = emitter->profile->nodes->placement != MW_PLACEMENT_UNKNOWN;
    return json_pack(
        "{sI sI so? sf si si si si}", "samples", (json_int_t)count, "total", (json_int_t)object->latency,
        "remote_total", known ? mw_emit_count(emitter, object->remote_latency) : nullptr, "mean",
        (double)object->latency / (double)count, "p50", cycles[(count - 1) / 2], "p90",
        cycles[(count * 9 - 1) / 10], "p99", cycles[(count * 99 - 1) / 100], "max", cycles[count - 1]);
}

/* The threads' counted total, shared out as the samples of that level are; or nullptr. */
static json_t *share_of_counter(struct mw_emitter *emitter, enum mw_counter_kind kind, enum mw_level level,
                                const uint64_t levels[MW_LEVELS])
{
    uint64_t all = emitter->profile->levels[level];
    if (!emitter->counter_names[kind] || !all)
        return nullptr;
    double share = emitter->counter_totals[kind] * (double)levels[level] / (double)all;
    return mw_emit_count(emitter, (uint64_t)fmin(round(share), 0x1p62));
}

/* The load-latency event follows a random part of the loads, so its period says nothing of their number. */
static bool period_scales(const struct mw_image *image)
{
    bool scales = false;
    for (const struct mw_event *event = image->events; event < image->events + MW_MAX_EVENTS; event++) {
        if (event->name && (!event->period || event->latency_threshold))
            return false;
        scales |= event->name != nullptr;
    }
    return scales;
}

static json_t *estimated(struct mw_emitter *emitter, const struct mw_object *object,
                         const uint64_t levels[MW_LEVELS])
{
    uint64_t events = 0, by_level[MW_LEVELS] = {};
    bool scales = emitter->profile->hardware && object->count;
    for (size_t i = 0; i < object->count && scales; i++) {
        const struct mw_access *access = &object->accesses[i];
        const struct mw_thread *thread = emitter->profile->trace->threads->pdata[access->thread];
        scales = period_scales(thread->image);
        events += thread->image->events[access->event].period;
        by_level[access->level] += thread->image->events[access->event].period;
    }
    json_t *local = share_of_counter(emitter, MW_COUNTER_LOCAL_DRAM, MW_LEVEL_LOCAL_DRAM, levels);
    json_t *remote = share_of_counter(emitter, MW_COUNTER_REMOTE_DRAM, MW_LEVEL_REMOTE_DRAM, levels);
    const char *basis = local || remote ? "share of the counted total" : nullptr;
    if (!basis && scales && by_level[MW_LEVEL_UNKNOWN] < events) {
        local = mw_emit_count(emitter, by_level[MW_LEVEL_LOCAL_DRAM]);
        remote = mw_emit_count(emitter, by_level[MW_LEVEL_REMOTE_DRAM]);
        basis = "samples times period";
    }
    return json_pack("{so? so? so? ss?}", "accesses", scales ? mw_emit_count(emitter, events) : nullptr,
                     "local_dram", local, "remote_dram", remote, "dram_basis", basis);
}

void mw_put_hardware(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    uint64_t levels[MW_LEVELS] = { 0 }, tlb_known = 0, tlb_misses = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct mw_access *access = &object->accesses[i];
        levels[access->level]++;
        tlb_known += access->tlb_known;
        tlb_misses += access->tlb_miss;
    }
    bool classified = levels[MW_LEVEL_UNKNOWN] < object->count;
    mw_put(json, "levels", mw_emit_levels(emitter, levels));
    mw_put(json, "hardware_remote", classified ? mw_emit_count(emitter, mw_levels_remote(levels)) : nullptr);
    mw_put(json, "hitm",
           classified ? mw_emit_count(emitter, levels[MW_LEVEL_HITM_LOCAL] + levels[MW_LEVEL_HITM_REMOTE])
                      : nullptr);
    mw_put(json, "tlb_misses", tlb_known ? mw_emit_count(emitter, tlb_misses) : nullptr);
    mw_put(json, "latency", latency(emitter, object));
    mw_put(json, "estimated", estimated(emitter, object, levels));
}
