#include "source/source.h"

#include "output/journal.h"
#include "runtime/settings.h"
#include "runtime/thread.h"

/* Best first. */
static const struct mw_source *const sources[] = { &mw_pebs_source, &mw_ibs_source, &mw_timer_source,
                                                   &mw_signal_source };

const struct mw_source *mw_source;

static int try_source(const struct mw_source *source, struct mw_thread *first, struct mw_text *why)
{
    int err = source->probe ? source->probe(why) : 0;
    if (!err)
        err = source->open(first, why);
    if (!err)
        mw_source = source;
    return err;
}

int mw_source_choose(struct mw_thread *first, struct mw_text *why)
{
    static const char *const names[] = { MW_SOURCE_NAMES };
    const char *wanted = mw_setting_text(MW_SET_SOURCE);
    bool any = !wanted || mw_setting_is(wanted, "auto");
    bool has_events = mw_setting_text(MW_SET_EVENT);
    int err = 0;
    for (size_t i = 0; i < MW_COUNT(sources) && !mw_source; i++) {
        if (!any && !mw_setting_is(wanted, names[sources[i]->id]))
            continue;
        MW_TEXT(obstacle, 512);
        err = try_source(sources[i], first, &obstacle);
        if (any && err == -ENODEV)
            continue;
        if (!strstr(why->chars, obstacle.chars))
            mw_text_add(why, "%s%s: %s", why->length ? " " : "", names[sources[i]->id], obstacle.chars);
        if (has_events) /* nothing else may be sampled in their place */
            break;
    }
    if (has_events && mw_source && mw_source->period_ns)
        mw_complain("MEMWATCH_EVENT has no effect on source %s. Unset it or MEMWATCH_SOURCE.", wanted);
    return err;
}

void mw_source_explain_refusal(int err, struct mw_text *why)
{
    char level[16];
    mw_sys_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
    if (err == -EACCES)
        mw_text_add(why,
                    "perf events are refused (perf_event_paranoid is %s). Run: sudo sysctl "
                    "kernel.perf_event_paranoid=2",
                    level);
    else if (err == -EPERM)
        mw_text_add(why,
                    "perf events are blocked, as by a container's seccomp profile. Add --cap-add PERFMON.");
    else if (err == -ENOMEM)
        mw_text_add(why,
                    "no locked memory is left for rings. Raise ulimit -l or kernel.perf_event_mlock_kb.");
    else if (err == -EMFILE)
        mw_text_add(why, "no descriptor is free to open an event. Raise ulimit -n.");
    else
        mw_text_add(why, "perf_event_open failed (%s). See memwatch doctor.", mw_text_error(err));
}

const struct mw_perf_layout mw_registers_layout = {
    .sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .regs_user = MW_ARCH_PERF_REGISTERS,
};

bool mw_source_decode(struct mw_thread *thread, const struct mw_ring *, unsigned,
                      const struct mw_perf_sample *raw, const struct mw_clock *,
                      struct mw_sample_record *sample)
{
    if (raw->regs)
        mw_address_find(&thread->decoder, raw->regs, sample);
    return true;
}
