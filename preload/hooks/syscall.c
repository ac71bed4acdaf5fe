/* Calls that have no function of their own in libc. libnuma and libseccomp make theirs through syscall(). */
#include "hooks/confine.h"
#include "hooks/next.h"
#include "hooks/protect.h"
#include "os/filter.h"
#include "runtime/checkpoint.h"
#include "runtime/policy.h"

#include <linux/seccomp.h>

#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

enum {
    RANGE_POLICY = 1,
    THREAD_POLICY,
    FILTER,
    CONFINING,
    EXIT,
    ASKS_POLICY,
    PROTECTING
};

/* The stub in entry.S sends calls that have an entry here to mw_watch_syscall. */
const uint8_t mw_watched_syscalls[512] = {
    [SYS_mbind] = RANGE_POLICY,   [SYS_set_mempolicy] = THREAD_POLICY,
    [SYS_seccomp] = FILTER,       [SYS_unshare] = CONFINING,
    [SYS_setns] = CONFINING,      [SYS_capset] = CONFINING,
    [SYS_pivot_root] = CONFINING, [SYS_landlock_restrict_self] = CONFINING,
    [SYS_exit_group] = EXIT,      [SYS_get_mempolicy] = ASKS_POLICY,
    [SYS_mprotect] = PROTECTING,  [SYS_pkey_mprotect] = PROTECTING,
    [SYS_madvise] = PROTECTING,
};

extern MW_HIDDEN long (*mw_next_syscall)(long, ...);

struct policy_call {
    struct mw_policy_record record;
    uintptr_t mask, max_node;
};

static void write_policy(struct mw_thread *self, void *argument)
{
    struct policy_call *call = argument;
    call->record.time_ns = mw_now_ns();
    mw_policy_record(self, &call->record, call->mask, call->max_node);
}

static void record_policy(struct policy_call call)
{
    struct mw_thread *self = mw_self->state == MW_THREAD_IN_ALLOCATOR ? mw_self : mw_thread_ready();
    if (self)
        mw_aside(self, write_policy, &call);
}

long mw_watch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    unsigned kind = mw_watched_syscalls[(unsigned)number];
    /* Malformed calls are how libraries ask what the kernel supports. */
    if (kind == FILTER &&
        ((int)a == SECCOMP_SET_MODE_STRICT ? !(int)b && !c : (int)a == SECCOMP_SET_MODE_FILTER && c))
        mw_confine_for_good();
    /* libnuma's constructor asks, and it may be loaded for our sake alone. */
    if (kind == ASKS_POLICY && mw_filter_kills_others())
        return mw_sys_as_libc(-ENOSYS);
    if (kind == PROTECTING)
        mw_before_protecting(a, b);
    if (kind == EXIT)
        mw_checkpoint_end(MW_END_EXIT);
    bool confining = kind == CONFINING && mw_confine_begin(number != SYS_capset);
    long result = mw_next_syscall(number, a, b, c, d, e, f);
    mw_confine_end(confining);
    if (kind == RANGE_POLICY && !result && b)
        record_policy((struct policy_call){
            { .start = a, .bytes = MW_PAGE_UP(b), .mode = (unsigned)c, .flags = (unsigned)f }, d, e });
    if (kind == THREAD_POLICY && !result)
        record_policy((struct policy_call){ { .mode = (unsigned)a }, b, c });
    return result;
}
