/* The rules of arch/x86/events and kernel/events/core.c, for the traits in MW_STANDIN_TRAITS. */
#include "kernel.h"
#include "os/text.h"
#include "runtime/environment.h"

#include <string.h>
#include <time.h>

#define IBS_COUNT_OPS (1u << 19)
#define IBS_L3_MISSES (1u << 16)

bool machine_is(const char *trait)
{
    const char *traits = mw_environment_get("MW_STANDIN_TRAITS");
    MW_TEXT(word, 64);
    mw_text_add(&word, " %s ", trait);
    return traits && strstr(traits, word.chars);
}

uint64_t machine_number(const char *variable, uint64_t fallback)
{
    const char *text = mw_environment_get(variable);
    uint64_t value;
    return text && mw_text_number(&text, &value) ? value : fallback;
}

enum event_kind kind_of(const struct perf_event_attr *attr)
{
    if (attr->type == TYPE_IBS)
        return EVENT_IBS;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return EVENT_TICK;
    if (attr->type == TYPE_ATOM)
        return attr->config == 0x5d0 ? EVENT_LOADS : attr->config == 0x6d0 ? EVENT_STORES : EVENT_OTHER;
    switch (attr->type == TYPE_CORE ? attr->config : 0) {
    case 0x100b:
    case 0x1cd:
        return EVENT_LOADS;
    case 0x2cd:
    case 0x82d0:
        return EVENT_STORES;
    case 0x8203:
        return EVENT_AUX;
    case 0x2d3:
        return EVENT_REMOTE_LOADS;
    case 0x1b7:
        return EVENT_OFFCORE;
    default:
        return EVENT_OTHER;
    }
}

static int intel_refusal(const struct perf_event_attr *attr, const struct event *leader)
{
    enum event_kind kind = kind_of(attr);
    unsigned most_precise = machine_is("no-pebs")     ? 0
                            : machine_is("skid")      ? 1
                            : machine_is("precise-2") ? 2
                                                      : 3;
    if (attr->precise_ip > most_precise)
        return EOPNOTSUPP;
    if ((attr->precise_ip || attr->sample_period) && attr->sample_period < (attr->precise_ip == 3 ? 128 : 32))
        return EINVAL;
    if (kind == EVENT_OFFCORE && attr->precise_ip && !machine_is("golden-cove"))
        return EINVAL;
    if (kind != EVENT_LOADS)
        return 0;
    if (attr->config1 > 0xffff)
        return EINVAL;
    if (machine_is("no-threshold-register"))
        return ENXIO;
    if (attr->type == TYPE_CORE && machine_is("aux") && attr->sample_type & PERF_SAMPLE_DATA_SRC &&
        !(leader && kind_of(&leader->attr) == EVENT_AUX))
        return ENODATA;
    return attr->type == TYPE_CORE && attr->precise_ip == 3 && machine_is("golden-cove") ? EINVAL : 0;
}

static int ibs_refusal(const struct perf_event_attr *attr)
{
    uint64_t known_bits = IBS_COUNT_OPS | (machine_is("zen4") ? IBS_L3_MISSES : 0);
    bool filters = machine_is("swfilt") && attr->config2 & 1;
    if (machine_is("per-cpu-only") || attr->config & ~known_bits)
        return EINVAL;
    if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle)
        return EINVAL;
    if ((attr->exclude_kernel || attr->exclude_user || attr->exclude_hv) && !filters)
        return EINVAL;
    return attr->sample_period < 0x90 || attr->sample_period % 16 ? EINVAL : 0;
}

static int generic_refusal(const struct perf_event_attr *attr, const struct event *leader)
{
    uint64_t paranoid = machine_number("MW_STANDIN_PARANOID", 2);
    if (paranoid > 2 ||
        (paranoid == 2 && (!attr->exclude_kernel || attr->sample_type & MW_PERF_SAMPLE_PHYS_ADDR)))
        return EACCES;
    if (attr->sample_type & PERF_SAMPLE_WEIGHT && attr->sample_type & MW_PERF_SAMPLE_WEIGHT_STRUCT)
        return EINVAL;
    if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW)
        return EINVAL;
    if (!leader)
        return 0;
    bool same_pmu = leader->attr.type == attr->type || leader->attr.type == PERF_TYPE_SOFTWARE;
    bool same_clock = leader->attr.use_clockid == attr->use_clockid && leader->attr.clockid == attr->clockid;
    return same_pmu && same_clock && !attr->pinned && leader->attr.inherit == attr->inherit ? 0 : EINVAL;
}

int refusal_of(const struct perf_event_attr *attr, const struct event *leader)
{
    int refusal = generic_refusal(attr, leader);
    if (refusal || attr->type == PERF_TYPE_SOFTWARE)
        return refusal;
    if (machine_is("amd"))
        return attr->type == TYPE_IBS ? ibs_refusal(attr) : ENOENT;
    if (attr->type == PERF_TYPE_HW_CACHE)
        return 0;
    return attr->type == TYPE_CORE || attr->type == TYPE_ATOM ? intel_refusal(attr, leader) : EINVAL;
}
