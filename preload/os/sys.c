#include "os/sys.h"

#include "os/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/uio.h>
#include <time.h>

long mw_sys_as_libc(long result)
{
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

long mw_sys_read_text(const char *path, char *text, size_t room)
{
    text[0] = '\0';
    long fd = mw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fd;
    long length = 0, got;
    while ((got = mw_syscall(SYS_read, fd, text + length, room - 1 - length)) > 0)
        length += got;
    mw_syscall(SYS_close, fd);
    if (length && text[length - 1] == '\n')
        length--;
    text[length] = '\0';
    return got < 0 ? got : length;
}

uint64_t mw_sys_read_number(const char *path)
{
    char text[256];
    uint64_t number = 0;
    mw_sys_read_text(path, text, sizeof(text));
    for (const char *at = text; *at;)
        if (!mw_text_number(&at, &number))
            at++;
    return number;
}

int mw_sys_list_folder(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    long fd = mw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return (int)fd;
    alignas(struct dirent64) char entries[2048] = "";
    long got;
    while ((got = mw_syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
        for (long at = 0; at < got; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((struct dirent64 *)(entries + at))->d_name;
            if (name[0] != '.')
                visit(name, context);
        }
    }
    mw_syscall(SYS_close, fd);
    return (int)got;
}

int mw_sys_write_all(int fd, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        long wrote = mw_syscall(SYS_write, fd, (const char *)data + done, bytes - done);
        if (wrote > 0)
            done += wrote;
        else if (wrote != -EINTR)
            return wrote ? (int)wrote : -EIO;
    }
    return 0;
}

static long peek_through_proc(void *out, uintptr_t address, size_t bytes)
{
    long fd = mw_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;
    long got = mw_syscall(SYS_pread64, fd, out, bytes, address);
    mw_syscall(SYS_close, fd);
    return got;
}

size_t mw_sys_peek(void *out, uintptr_t address, size_t bytes)
{
    /* The thread's own id, because the process's stops working once the first thread has ended. */
    struct iovec local = { out, bytes }, remote = { (void *)address, bytes };
    long got = mw_syscall(SYS_process_vm_readv, mw_syscall(SYS_gettid), &local, 1, &remote, 1, 0);
    if (got == -EPERM || got == -ENOSYS) /* as in older container profiles */
        got = peek_through_proc(out, address, bytes);
    return got < 0 ? 0 : (size_t)got;
}

uint64_t mw_sys_block_signals(void)
{
    uint64_t all = ~(uint64_t)0, before = 0;
    mw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
    return before;
}

void mw_sys_restore_signals(uint64_t mask)
{
    mw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
}

/* Not the private kind of futex: the kernel's wake-up at a thread's end is a shared one. */
static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / 1000000000), (long)(ns % 1000000000) };
}

long mw_sys_take_signal(int number, uint64_t timeout_ns)
{
    uint64_t wanted = (uint64_t)1 << (number - 1);
    struct timespec timeout = timespec_of(timeout_ns);
    return mw_syscall(SYS_rt_sigtimedwait, &wanted, 0, &timeout, sizeof(wanted));
}

void mw_sys_wait(int *word, int value, uint64_t timeout_ns)
{
    struct timespec timeout = timespec_of(timeout_ns);
    mw_syscall(SYS_futex, word, FUTEX_WAIT, value, timeout_ns ? &timeout : 0);
}

void mw_sys_wake(int *word)
{
    mw_syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}
