#include "doctor/self_test.h"

#include <stdio.h>

#define ENOUGH_SAMPLES 50

/* The worker's samples of one buffer. */
struct tally {
    unsigned samples, loads, timed;
    unsigned localities[MW_LOCALITIES], levels[MW_LEVELS];
};

static struct tally tally_buffer(const struct mw_profile *profile, uint64_t bytes)
{
    struct tally tally = {};
    for (unsigned i = 0; i < profile->objects->len; i++) {
        const struct mw_object *object = profile->objects->pdata[i];
        for (size_t j = 0; object->bytes == bytes && j < object->count; j++) {
            const struct mw_access *access = &object->accesses[j];
            const struct mw_thread *thread = profile->trace->threads->pdata[access->thread];
            if (thread == thread->image->first_thread)
                continue;
            tally.samples++;
            tally.localities[access->locality]++;
            if (!(access->flags & MW_SAMPLE_LOAD))
                continue;
            tally.loads++;
            tally.timed += access->latency != 0;
            tally.levels[access->level]++;
        }
    }
    return tally;
}

static bool check_count(const char *what, unsigned count)
{
    printf("  %-4s  %s: %u (expected at least %d)\n", count >= ENOUGH_SAMPLES ? "ok" : "FAIL", what, count,
           ENOUGH_SAMPLES);
    return count >= ENOUGH_SAMPLES;
}

static bool check_share(const char *what, double part, double whole, int least, int most)
{
    if (whole <= 0) {
        printf("  FAIL  %s: not measured\n", what);
        return false;
    }
    double percent = 100 * part / whole;
    bool good = percent >= least && percent <= most;
    printf("  %-4s  %s: %.0f%% (expected %d to %d)\n", good ? "ok" : "FAIL", what, percent, least, most);
    return good;
}

static bool check_placement(const struct tally *far, const struct tally *near)
{
    bool good = check_share("far buffer, remote", far->localities[MW_REMOTE], far->samples, 90, 100);
    return check_share("near buffer, local", near->localities[MW_LOCAL], near->samples, 90, 100) && good;
}

static unsigned from_memory(const struct tally *tally)
{
    return tally->levels[MW_LEVEL_LOCAL_DRAM] + tally->levels[MW_LEVEL_REMOTE_DRAM];
}

static bool check_levels(const struct tally *far, const struct tally *near, bool apart)
{
    bool good =
        check_share("loads with a latency", far->timed + near->timed, far->loads + near->loads, 30, 100);
    good &= check_share("loads served by DRAM", from_memory(far) + from_memory(near),
                        far->loads + near->loads, 30, 100);
    if (!apart)
        return good;
    good &= check_share("far buffer, DRAM that the CPU calls remote", far->levels[MW_LEVEL_REMOTE_DRAM],
                        from_memory(far), 90, 100);
    good &= check_share("near buffer, DRAM that the CPU calls local", near->levels[MW_LEVEL_LOCAL_DRAM],
                        from_memory(near), 90, 100);
    return good;
}

static bool check_counters(const struct mw_trace *trace, size_t loads)
{
    for (unsigned i = 0; i < trace->threads->len; i++) {
        const struct mw_thread *thread = trace->threads->pdata[i];
        const struct mw_counter *remote = &thread->counters[MW_COUNTER_REMOTE_DRAM];
        if (thread != thread->image->first_thread && remote->name)
            return check_share("remote loads counted, of those made", remote->value, loads, 30, 200);
    }
    return true;
}

bool mw_self_test_judge(const struct mw_examination *examination)
{
    const struct mw_profile *profile = examination->profile;
    struct mw_workload workload = examination->workload;
    struct tally far = tally_buffer(profile, workload.bytes + MW_WORKLOAD_FAR_EXTRA_BYTES);
    struct tally near = tally_buffer(profile, workload.bytes);
    bool good = check_count("far buffer, samples", far.samples);
    good &= check_count("near buffer, samples", near.samples);
    good &= check_share("addresses with an owner", profile->attributed, profile->addressed, 90, 100);
    if (profile->nodes->placement == MW_PLACEMENT_UNKNOWN)
        puts("  skip  local and remote: placement is unknown");
    else
        good &= check_placement(&far, &near);
    if (profile->hardware)
        good &= check_levels(&far, &near, examination->apart);
    if (examination->apart)
        good &= check_counters(profile->trace, workload.loads);
    return good;
}
