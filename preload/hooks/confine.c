#include "hooks/confine.h"

#include "hooks/next.h"
#include "plan/plan.h"
#include "runtime/checkpoint.h"
#include "runtime/drain.h"
#include "runtime/process.h"
#include "runtime/run.h"
#include "runtime/thread.h"

#include <grp.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

int capset(void *header, const void *data);

static void pause_drain(void *loses_folder)
{
    if (*(bool *)loses_folder)
        mw_checkpoint_keep_access();
    mw_drain_stop();
}

static void resume_drain(void *)
{
    mw_drain_start();
}

bool mw_confine_begin(bool loses_folder)
{
    if (!mw_process_is_ours())
        return false;
    mw_process_aside(pause_drain, &loses_folder);
    return true;
}

void mw_confine_end(bool begun)
{
    if (begun)
        mw_process_aside(resume_drain, nullptr);
}

static void stop_recording(void *)
{
    mw_drain_stop();
    mw_checkpoint_stop(
        "the program installed a seccomp filter, which could kill it for a system call of ours. "
        "Turn its sandbox off to profile it.");
    mw_run_abandon();
}

void mw_confine_for_good(void)
{
    mw_plan_stop();
    if (mw_process_is_ours())
        mw_process_aside(stop_recording, nullptr);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are not expressions */
#define CONFINING(name, loses_folder, parameters, arguments)                                                 \
    MW_NEXT_ENTRY(name);                                                                                     \
    MW_EXPORT int name parameters                                                                            \
    {                                                                                                        \
        bool begun = mw_confine_begin(loses_folder);                                                         \
        int result = MW_NEXT(name) arguments;                                                                \
        mw_confine_end(begun);                                                                               \
        return result;                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
CONFINING(setuid, user != geteuid(), (uid_t user), (user))
CONFINING(seteuid, user != geteuid(), (uid_t user), (user))
CONFINING(setreuid, user != geteuid(), (uid_t real, uid_t user), (real, user))
CONFINING(setresuid, user != geteuid(), (uid_t real, uid_t user, uid_t saved), (real, user, saved))
CONFINING(setgid, false, (gid_t group), (group))
CONFINING(setegid, false, (gid_t group), (group))
CONFINING(setregid, false, (gid_t real, gid_t group), (real, group))
CONFINING(setresgid, false, (gid_t real, gid_t group, gid_t saved), (real, group, saved))
CONFINING(setgroups, false, (size_t count, const gid_t *groups), (count, groups))
CONFINING(initgroups, false, (const char *user, gid_t group), (user, group))
CONFINING(capset, false, (void *header, const void *data), (header, data))
CONFINING(chroot, true, (const char *path), (path))
CONFINING(unshare, flags & CLONE_NEWNS, (int flags), (flags))
CONFINING(setns, !kind || (kind & CLONE_NEWNS), (int fd, int kind), (fd, kind))
/* clang-format on */

MW_NEXT_ENTRY(prctl);

MW_EXPORT int prctl(int option, ...)
{
    unsigned long words[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < MW_COUNT(words); i++)
        words[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    /* A null filter only asks whether the kernel has the feature. */
    if (option == PR_SET_SECCOMP && (words[0] == SECCOMP_MODE_STRICT || words[1]))
        mw_confine_for_good();
    return MW_NEXT_OR_RAW(prctl, option, words[0], words[1], words[2], words[3]);
}
