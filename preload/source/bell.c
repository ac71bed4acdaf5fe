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

void mw_bell_await(uint64_t timeout_ns)
{
    long result = mw_sys_take_signal(BELL_SIGNAL, timeout_ns);
    if (result < 0 && result != -EAGAIN && result != -EINTR) /* a seccomp filter refuses it */
        mw_sys_wait(&(int){ 0 }, 0, timeout_ns);
    while (result == BELL_SIGNAL)
        result = mw_sys_take_signal(BELL_SIGNAL, 0);
}

void mw_bell_ring(int drain_tid)
{
    mw_syscall(SYS_tgkill, mw_process.pid, drain_tid, BELL_SIGNAL);
}
