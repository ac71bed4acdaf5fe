/* Samples carry CLOCK_MONOTONIC; blocks carry the processor's ticks, which are cheaper to read. */
#ifndef MW_OS_CLOCK_H
#define MW_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Converts between the two, most exactly near the moment at which it was taken. */
struct mw_clock {
    uint64_t ns, ticks;
    double ticks_per_ns;
};

uint64_t mw_clock_read_ns(clockid_t id);
void mw_clock_start(void);
struct mw_clock mw_clock_take(void);

static inline uint64_t mw_now_ns(void)
{
    return mw_clock_read_ns(CLOCK_MONOTONIC);
}

static inline uint64_t mw_clock_ticks_at(const struct mw_clock *clock, uint64_t ns)
{
    return clock->ticks + (int64_t)((double)(int64_t)(ns - clock->ns) * clock->ticks_per_ns);
}

static inline uint64_t mw_clock_ns_at(const struct mw_clock *clock, uint64_t ticks)
{
    return clock->ns + (int64_t)((double)(int64_t)(ticks - clock->ticks) / clock->ticks_per_ns);
}

#endif
