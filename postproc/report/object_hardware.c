/* What PEBS and IBS add to an object: memory levels, latency, and estimates of whole counts. */
#include "report/emitter.h"

#include <math.h>

static int by_value(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static json_t *latency(struct mw_emitter *emitter, const struct mw_object *object)
{
    g_autofree uint16_t *cycles = g_new(uint16_t, object->count);
    size_t count = 0;
    for (size_t i = 0; i < object->count; i++)
        if (object->accesses[i].latency)
            cycles[count++] = object->accesses[i].latency;
    if (!count)
        return json_null();
    qsort(cycles, count, sizeof(*cycles), by_value);
    bool known = emitter->profile->nodes->placement != MW_PLACEMENT_UNKNOWN;
    return json_pack(
        "{sI sI so? sf si si si si}", "samples", (json_int_t)count, "total", (json_int_t)object->latency,
        "remote_total", known ? mw_emit_count(emitter, object->remote_latency) : NULL, "mean",
        (double)object->latency / (double)count, "p50", cycles[(count - 1) / 2], "p90",
        cycles[(count * 9 - 1) / 10], "p99", cycles[(count * 99 - 1) / 100], "max", cycles[count - 1]);
}

/* The threads' counted total, shared out as the samples of that level are. */
static json_t *share_of_counter(struct mw_emitter *emitter, enum mw_counter_kind kind, enum mw_level level,
                                const uint64_t levels[MW_LEVELS])
{
    uint64_t all = emitter->profile->levels[level];
    if (!emitter->counter_names[kind] || !all)
        return json_null();
    double share = emitter->counter_totals[kind] * (double)levels[level] / (double)all;
    return mw_emit_count(emitter, (uint64_t)fmin(round(share), 0x1p62));
}

void mw_put_hardware(struct mw_emitter *emitter, json_t *json, const struct mw_object *object)
{
    uint64_t levels[MW_LEVELS] = { 0 }, tlb_known = 0, tlb_misses = 0, events = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct mw_access *access = &object->accesses[i];
        const struct mw_thread *thread = emitter->profile->trace->threads->pdata[access->thread];
        levels[access->level]++;
        tlb_known += access->tlb_known;
        tlb_misses += access->tlb_miss;
        if (access->flags & MW_SAMPLE_HARDWARE)
            events += thread->image->events[access->event].period;
    }
    bool classified = levels[MW_LEVEL_UNKNOWN] < object->count;
    mw_put(json, "levels", mw_emit_levels(emitter, levels));
    mw_put(json, "hardware_remote", classified ? mw_emit_count(emitter, mw_levels_remote(levels)) : NULL);
    mw_put(json, "hitm",
           classified ? mw_emit_count(emitter, levels[MW_LEVEL_HITM_LOCAL] + levels[MW_LEVEL_HITM_REMOTE])
                      : NULL);
    mw_put(json, "tlb_misses", tlb_known ? mw_emit_count(emitter, tlb_misses) : NULL);
    mw_put(json, "latency", latency(emitter, object));
    mw_put(json, "estimated",
           json_pack("{so? so so}", "accesses", events ? mw_emit_count(emitter, events) : NULL, "local_dram",
                     share_of_counter(emitter, MW_COUNTER_LOCAL_DRAM, MW_LEVEL_LOCAL_DRAM, levels),
                     "remote_dram",
                     share_of_counter(emitter, MW_COUNTER_REMOTE_DRAM, MW_LEVEL_REMOTE_DRAM, levels)));
}
