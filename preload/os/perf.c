#include "os/perf.h"

#include "os/filter.h"
#include "os/sys.h"

#include <sys/mman.h>

static bool is_event(int fd, uint64_t id)
{
    uint64_t found = 0;
    return !mw_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &found) && found == id;
}

int mw_sys_perf_open(struct perf_event_attr *attr, int tid, int group_fd, uint64_t *id_out)
{
    if (mw_filter_kills_perf())
        return -EPERM;
    attr->size = sizeof(*attr);
    int fd = (int)mw_syscall(SYS_perf_event_open, attr, tid, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 && mw_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, id_out))
        return -EBADF;
    return fd;
}

int mw_sys_perf_map(int fd, size_t data_pages, struct perf_event_mmap_page **page_out)
{
    long page =
        mw_syscall(SYS_mmap, 0, (data_pages + 1) * MW_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page < 0)
        return (int)page;
    *page_out = (struct perf_event_mmap_page *)page;
    return 0;
}

void mw_sys_perf_unmap(struct perf_event_mmap_page *page, size_t data_pages)
{
    mw_syscall(SYS_munmap, page, (data_pages + 1) * MW_PAGE_BYTES);
}

long mw_sys_perf_read(int fd, uint64_t id, void *out, size_t bytes)
{
    return is_event(fd, id) ? mw_syscall(SYS_read, fd, out, bytes) : -EBADF;
}

int mw_sys_perf_ioctl(int fd, uint64_t id, unsigned long request, unsigned long argument)
{
    return is_event(fd, id) ? (int)mw_syscall(SYS_ioctl, fd, request, argument) : -EBADF;
}

void mw_sys_perf_close(int fd, uint64_t id)
{
    if (is_event(fd, id))
        mw_syscall(SYS_close, fd);
}
