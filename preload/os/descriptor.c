#include "os/descriptor.h"

#include "os/sys.h"
#include "os/text.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#define UNSHARE_FIRST 2 /* CLOSE_RANGE_UNSHARE */
/* The kernel's table grows to the highest number in use, and every fork copies it. */
#define HIGHEST_FLOOR 3072

uint64_t mw_descriptor_limit(void)
{
    struct rlimit limit = { 0, 0 };
    mw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    return limit.rlim_cur;
}

bool mw_descriptor_may_keep(int fd)
{
    return fd < MW_DESCRIPTORS_KEPT && (uint64_t)fd < mw_descriptor_limit() / 2;
}

int mw_descriptor_copy_high(int fd)
{
    uint64_t floor = mw_descriptor_limit() / 4 * 3;
    return (int)mw_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, floor < HIGHEST_FLOOR ? floor : HIGHEST_FLOOR);
}

struct closing {
    int kept;
    uint64_t highest;
};

static void note_highest(const char *name, void *context)
{
    struct closing *closing = context;
    uint64_t fd;
    if (mw_text_number(&name, &fd) && fd > closing->highest)
        closing->highest = fd;
}

static int leave_table_before_linux_5_9(int kept)
{
    struct closing closing = { kept, 2 };
    int err = (int)mw_syscall(SYS_unshare, CLONE_FILES);
    if (err)
        return err;
    if (mw_sys_list_folder("/proc/thread-self/fd", note_highest, &closing))
        closing.highest = 65535;
    for (int fd = 0; fd <= (int)closing.highest; fd++)
        if (fd != kept)
            mw_syscall(SYS_close, fd);
    return 0;
}

int mw_descriptor_leave_table(int kept)
{
    if (mw_syscall(SYS_close_range, kept + 1, ~0u, UNSHARE_FIRST))
        return leave_table_before_linux_5_9(kept);
    if (kept > 0)
        mw_syscall(SYS_close_range, 0, kept - 1, 0);
    return 0;
}
