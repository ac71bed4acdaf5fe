#include "os/clock.h"

#include "os/sys.h"

/* A reading that took longer than this was probably interrupted. */
#define TIGHT_TICKS 2000

static struct mw_clock origin;

/* The system call, since the host may fake libc's clock. */
uint64_t mw_clock_read_ns(clockid_t id)
{
    struct timespec now = { 0, 0 };
    mw_syscall(SYS_clock_gettime, id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct mw_clock read_both(void)
{
    struct mw_clock best = { 0, 0, 1 };
    uint64_t best_spread = UINT64_MAX;
    for (int tries = 0; tries < 3 && best_spread > TIGHT_TICKS; tries++) {
        uint64_t before = mw_arch_ticks(), ns = mw_now_ns(), spread = mw_arch_ticks() - before;
        if (spread < best_spread) {
            best = (struct mw_clock){ ns, before + spread / 2, 1 };
            best_spread = spread;
        }
    }
    return best;
}

void mw_clock_start(void)
{
    origin = read_both();
}

struct mw_clock mw_clock_take(void)
{
    struct mw_clock now = read_both();
    if (now.ns > origin.ns && now.ticks > origin.ticks)
        now.ticks_per_ns = (double)(now.ticks - origin.ticks) / (double)(now.ns - origin.ns);
    return now;
}
