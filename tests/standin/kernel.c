/* The system calls. An event's descriptor is a memory file, so that closing and copying it are real. */
#include "kernel.h"

#include "os/descriptor.h"
#include "os/memory.h"
#include "os/perf.h"
#include "os/text.h"
#include "runtime/environment.h"
#include "source/pmu.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define FIRST_ID (1ull << 48) /* far above the real kernel's */
#define WRAP(name) typeof(name) __real_##name, __wrap_##name

WRAP(mw_sys_perf_open);
WRAP(mw_sys_perf_map);
WRAP(mw_sys_perf_unmap);
WRAP(mw_sys_perf_read);
WRAP(mw_sys_perf_close);
WRAP(mw_sys_read_text);
WRAP(mw_descriptor_copy_high);

struct event standin_events[MAX_EVENTS], *standin_events_end = standin_events;
struct mw_lock standin_lock;

static uint64_t next_id = FIRST_ID, locked_pages;

struct event *event_with_id(uint64_t id)
{
    FOR_EACH_EVENT(event)
    if (event->references && event->id == id)
        return event;
    return nullptr;
}

static long inode_of(int fd)
{
    struct stat status = {};
    return mw_syscall(SYS_fstat, fd, &status) || !S_ISREG(status.st_mode) ? -1 : (long)status.st_ino;
}

static struct event *event_at(int fd)
{
    long inode = inode_of(fd);
    FOR_EACH_EVENT(event)
    if (event->references && event->inode == inode)
        return event;
    return nullptr;
}

static int create_event(const struct perf_event_attr *attr, const struct event *leader, uint64_t *id_out)
{
    standin_events_end += standin_events_end < standin_events + MAX_EVENTS;
    FOR_EACH_EVENT(event)
    {
        if (event->references)
            continue;
        int fd = (int)mw_syscall(SYS_memfd_create, "standin", MFD_CLOEXEC);
        if (fd < 0)
            return fd;
        *event = (struct event){ .id = next_id++,
                                 .references = 1,
                                 .tid = mw_syscall(SYS_gettid),
                                 .inode = inode_of(fd),
                                 .leader_id = leader ? leader->id : 0,
                                 .attr = *attr,
                                 .held = event->held };
        *id_out = event->id;
        return fd;
    }
    return -EMFILE;
}

int __wrap_mw_sys_perf_open(struct perf_event_attr *attr, int tid, int group_fd, uint64_t *id_out)
{
    if (attr->type == PERF_TYPE_SOFTWARE && !(attr->sample_type & PERF_SAMPLE_READ))
        return machine_number("MW_STANDIN_PARANOID", 2) > 2
                   ? -EACCES
                   : __real_mw_sys_perf_open(attr, tid, group_fd, id_out);
    mw_lock(&standin_lock);
    const struct event *leader = event_at(group_fd);
    int refusal = group_fd != -1 && !leader ? EBADF : refusal_of(attr, leader);
    int fd = refusal ? -refusal : create_event(attr, leader, id_out);
    mw_unlock(&standin_lock);
    return fd;
}

static void log_event(const struct perf_event_attr *attr)
{
    MW_TEXT(line, 200);
    mw_text_add(&line, "standin: type=%u config=0x%lx config1=0x%lx config2=0x%lx precise=%u period=%lu\n",
                attr->type, (uint64_t)attr->config, (uint64_t)attr->config1, (uint64_t)attr->config2,
                (unsigned)attr->precise_ip, (uint64_t)attr->sample_period);
    mw_sys_write_all(2, line.chars, line.length);
}

static int map_event(struct event *event, int fd, size_t data_pages, struct perf_event_mmap_page **page_out)
{
    size_t bytes = (data_pages + 1) * MW_PAGE_BYTES;
    if (data_pages & (data_pages - 1) || event->page || event->attr.inherit)
        return -EINVAL;
    int err = (int)mw_syscall(SYS_ftruncate, fd, bytes);
    if (err || (err = __real_mw_sys_perf_map(fd, data_pages, page_out)))
        return err;
    mw_syscall(SYS_madvise, *page_out, bytes, MADV_DONTFORK);
    event->references++;
    event->page = *page_out;
    event->data_bytes = data_pages * MW_PAGE_BYTES;
    if (!event->attr.use_clockid && !machine_is("unstable-clock")) {
        event->page->cap_user_time_zero = 1;
        event->page->time_zero = TIME_ZERO;
        event->page->time_mult = TIME_MULT;
        event->page->time_shift = TIME_SHIFT;
    }
    log_event(&event->attr);
    run_briefly(event);
    return 0;
}

int __wrap_mw_sys_perf_map(int fd, size_t data_pages, struct perf_event_mmap_page **page_out)
{
    mw_lock(&standin_lock);
    struct event *event = event_at(fd);
    int err = -EPERM;
    if (locked_pages + data_pages + 1 <= machine_number("MW_STANDIN_LOCK_PAGES", UINT64_MAX))
        err = event ? map_event(event, fd, data_pages, page_out)
                    : __real_mw_sys_perf_map(fd, data_pages, page_out);
    locked_pages += err ? 0 : data_pages + 1;
    mw_unlock(&standin_lock);
    return err;
}

void __wrap_mw_sys_perf_unmap(struct perf_event_mmap_page *page, size_t data_pages)
{
    mw_lock(&standin_lock);
    FOR_EACH_EVENT(event)
    {
        if (!event->references || event->page != page)
            continue;
        event->page = nullptr;
        event->references--;
    }
    locked_pages -= data_pages + 1;
    __real_mw_sys_perf_unmap(page, data_pages);
    mw_unlock(&standin_lock);
}

long __wrap_mw_sys_perf_read(int fd, uint64_t id, void *out, size_t bytes)
{
    if (id < FIRST_ID)
        return __real_mw_sys_perf_read(fd, id, out, bytes);
    mw_lock(&standin_lock);
    struct event *event = event_at(fd);
    if (event)
        deliver_held(event);
    mw_unlock(&standin_lock);
    memset(out, 0, bytes);
    return event ? (long)bytes : -EBADF;
}

void __wrap_mw_sys_perf_close(int fd, uint64_t id)
{
    if (id < FIRST_ID) {
        __real_mw_sys_perf_close(fd, id);
        return;
    }
    mw_lock(&standin_lock);
    struct event *event = event_at(fd);
    if (event && event->id == id) {
        event->references--;
        mw_syscall(SYS_close, fd);
    }
    mw_unlock(&standin_lock);
}

int __wrap_mw_descriptor_copy_high(int fd)
{
    mw_lock(&standin_lock);
    int copy = __real_mw_descriptor_copy_high(fd);
    struct event *event = event_at(copy);
    if (event)
        event->references++;
    mw_unlock(&standin_lock);
    return copy;
}

long __wrap_mw_sys_read_text(const char *path, char *text, size_t room)
{
    MW_TEXT(moved, 1024);
    if (!strncmp(path, MW_PMU_FOLDER, strlen(MW_PMU_FOLDER)) || strstr(path, "perf_event_paranoid"))
        mw_text_add(&moved, "%s", mw_environment_get("MW_STANDIN_ROOT"));
    mw_text_add(&moved, "%s", path);
    return __real_mw_sys_read_text(moved.chars, text, room);
}
