#include "source/bell.h"

#include "os/descriptor.h"
#include "os/perf.h"
#include "runtime/process.h"

#include <fcntl.h>

/*
 * glibc keeps this signal for cancelling threads, and sends it only to those that it knows. So waiting for it
 * takes none of the program's. It goes to the drain thread alone, which has it blocked and needs no handler.
 */
#define BELL_SIGNAL 32
#define RINGINGS_A_RING 4

static bool wire_up(int fd)
{
    struct f_owner_ex owner = { F_OWNER_TID, (pid_t)mw_syscall(SYS_gettid) };
    return mw_descriptor_may_keep(fd) && !mw_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) &&
           !mw_syscall(SYS_fcntl, fd, F_SETSIG, BELL_SIGNAL) && !mw_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC);
}

void mw_bell_set(struct mw_bell *bell, const struct mw_thread *thread)
{
    if (bell->born_ns == thread->identity.time_ns)
        return;
    if (bell->id)
        mw_sys_perf_close(bell->fd, bell->id);
    *bell = (struct mw_bell){ .born_ns = thread->identity.time_ns };
    if (!thread->touches.ring.page)
        return;
    struct perf_event_attr attr = mw_touches_counter(&thread->touches, RINGINGS_A_RING);
    bell->fd = mw_sys_perf_open(&attr, (int)thread->identity.tid, -1, &bell->id);
    if (bell->fd >= 0 && !wire_up(bell->fd)) {
        mw_sys_perf_close(bell->fd, bell->id);
        bell->id = 0;
    }
}

static long take_ringing(uint64_t timeout_ns)
{
    uint64_t wanted = (uint64_t)1 << (BELL_SIGNAL - 1);
    struct timespec timeout = { (time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000) };
    return mw_syscall(SYS_rt_sigtimedwait, &wanted, NULL, &timeout, sizeof(wanted));
}

void mw_bell_await(uint64_t timeout_ns)
{
    long result = take_ringing(timeout_ns);
    if (result < 0 && result != -EAGAIN && result != -EINTR) /* a seccomp filter refuses it */
        mw_sys_wait(&(int){ 0 }, 0, timeout_ns);
    while (result == BELL_SIGNAL)
        result = take_ringing(0);
}

void mw_bell_ring(int drain_tid)
{
    mw_syscall(SYS_tgkill, mw_process.pid, drain_tid, BELL_SIGNAL);
}
