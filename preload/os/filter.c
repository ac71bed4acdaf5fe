/* A filter cannot be read, so a child of our own tries the unusual calls and is killed in the host's place.
 */
#include "os/filter.h"

#include "os/sys.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    PERF,
    MINCORE,
    FIRST_NEEDED
};

static const long unusual[] = { [PERF] = SYS_perf_event_open,
                                [MINCORE] = SYS_mincore,
                                SYS_process_vm_readv,
                                SYS_get_mempolicy,
                                SYS_move_pages,
                                SYS_getcpu,
                                SYS_timer_create,
                                SYS_capget,
                                SYS_sched_setaffinity,
                                SYS_rt_sigtimedwait,
                                SYS_tgkill };

static bool kills_perf, kills_mincore, kills_others;

static bool survives(const long *calls, size_t count)
{
    /* With no exit signal, the child is invisible to the host's SIGCHLD handler and waits. */
    long child = mw_syscall(SYS_clone, 0);
    if (!child) {
        mw_syscall(SYS_prctl, PR_SET_DUMPABLE, 0);
        for (size_t i = 0; i < count; i++)
            mw_syscall(calls[i], -1, -1, -1, -1, -1, -1);
        mw_syscall(SYS_exit_group, 0);
    }
    int status = 0;
    if (child > 0)
        mw_syscall(SYS_wait4, child, &status, __WCLONE, 0);
    return !WIFSIGNALED(status);
}

bool mw_filter_check(void)
{
    if (mw_syscall(SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_FILTER || survives(unusual, MW_COUNT(unusual)))
        return true;
    kills_others = !survives(&unusual[FIRST_NEEDED], MW_COUNT(unusual) - FIRST_NEEDED);
    kills_perf = kills_others || !survives(&unusual[PERF], 1);
    kills_mincore = kills_others || !survives(&unusual[MINCORE], 1);
    return !kills_others;
}

bool mw_filter_kills_others(void)
{
    return kills_others;
}

bool mw_filter_kills_perf(void)
{
    return kills_perf;
}

bool mw_filter_kills_mincore(void)
{
    return kills_mincore;
}
