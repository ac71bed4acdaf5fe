/* Mappings and System V segments. An allocator may call these with its lock held, and before we have started.
 */
#include "heap/ranges.h"
#include "heap/track.h"
#include "hooks/next.h"
#include "hooks/protect.h"
#include "runtime/process.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define DELETED " (deleted)"
#define KEEPS_OLD_MAPPING 4 /* MREMAP_DONTUNMAP */

MW_NEXT_ENTRY(mmap);
MW_NEXT_ENTRY(munmap);
MW_NEXT_ENTRY(mremap);
MW_NEXT_ENTRY(shmat);
MW_NEXT_ENTRY(shmdt);

struct change {
    uintptr_t start, bytes, offset;
    int flags, fd, shm_id;
    uint32_t path; /* its site; 0 for the allocator's own */
    struct mw_range found;
};

/* Unlike mw_thread_ready, this never starts the recording, and it lets the allocator's calls through. */
static struct mw_thread *watcher(void)
{
    if (MW_LOAD(mw_process.phase) != MW_RECORDING)
        return nullptr;
    return mw_self->state == MW_THREAD_IN_ALLOCATOR ? mw_self : mw_thread_ready();
}

static uint64_t segment_number(uint64_t a, uint64_t b)
{
    return (a * MW_GOLDEN + b) * 0xd6e8feb86659fd93u | 1;
}

static uint32_t file_site(const struct change *change, uint64_t *segment)
{
    struct stat status = { .st_mode = 0 };
    struct statfs system = { .f_type = 0 };
    char name[PATH_MAX] = "";
    MW_TEXT(link, 48);
    mw_text_add(&link, "/proc/thread-self/fd/%d", change->fd);
    long length = mw_syscall(SYS_readlinkat, AT_FDCWD, link.chars, name, sizeof(name) - 1);
    if (length > (long)strlen(DELETED) && !strcmp(name + length - strlen(DELETED), DELETED))
        name[length - strlen(DELETED)] = '\0';
    if (!(change->flags & MAP_SHARED))
        return mw_site_derive(change->path, 0, strcmp(name, "/dev/zero") ? MW_SITE_FILE : MW_SITE_MMAP, 0,
                              name);
    mw_syscall(SYS_fstat, change->fd, &status);
    mw_syscall(SYS_fstatfs, change->fd, &system);
    bool in_memory = system.f_type == TMPFS_MAGIC || system.f_type == HUGETLBFS_MAGIC;
    /* Every mapping of a device, /dev/zero for one, is memory of its own. */
    *segment = S_ISREG(status.st_mode) ? segment_number(status.st_dev, status.st_ino)
                                       : segment_number(mw_process.key, mw_now_ns());
    return mw_site_derive(change->path, 0, in_memory ? MW_SITE_SHARED : MW_SITE_FILE, 0, name);
}

static uint32_t site_of(const struct change *change, uint64_t *segment)
{
    if (!change->path)
        return MW_ALLOCATOR_SITE;
    if (!(change->flags & MAP_ANONYMOUS))
        return file_site(change, segment);
    if (change->flags & MAP_SHARED)
        *segment = change->shm_id < 0 ? segment_number(mw_process.key, mw_now_ns())
                                      : segment_number(0, change->shm_id);
    return mw_site_derive(change->path, 0, *segment ? MW_SITE_SHARED : MW_SITE_MMAP, 0, nullptr);
}

static void remove_range(struct mw_thread *self, void *argument)
{
    const struct change *change = argument;
    mw_ranges_remove(change->start, MW_PAGE_UP(change->start + change->bytes), &self->graves[1]);
}

static void add_range(struct mw_thread *self, void *argument)
{
    const struct change *change = argument;
    struct mw_range range = { .start = change->start, .end = MW_PAGE_UP(change->start + change->bytes) };
    uint32_t site = site_of(change, &range.segment);
    range.object = (struct mw_block){ range.start - change->offset, change->bytes + change->offset,
                                      mw_stamp_now(), site };
    if (change->path)
        mw_track_count(self, site, 1, (int64_t)change->bytes);
    mw_ranges_add(&range);
}

static void find_range(struct mw_thread *, void *argument)
{
    struct change *change = argument;
    if (!mw_ranges_find(change->start, &change->found))
        change->found.object.site = 0;
}

/* Calls that the kernel is sure to refuse must leave the table alone. */
static void before_unmapping(struct mw_thread *self, const void *start, size_t bytes)
{
    struct change change = { .start = (uintptr_t)start, .bytes = bytes };
    if (change.start % MW_PAGE_BYTES || !mw_blocks_cover(change.start | bytes | (change.start + bytes)))
        return;
    mw_thread_settle_own(self);
    mw_track_pages_leaving(self);
    mw_aside(self, remove_range, &change);
}

static void after_mapping(struct mw_thread *self, struct change *change, const uintptr_t *frame)
{
    mw_thread_settle_own(self);
    if (self->state == MW_THREAD_READY)
        change->path = mw_path_walked(self, frame, false);
    mw_aside(self, add_range, change);
}

MW_EXPORT void *mmap(void *wanted, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    if (!mw_next_resolved())
        return (void *)mw_sys_as_libc(mw_syscall(SYS_mmap, wanted, bytes, protection, flags, fd, offset));
    struct mw_thread *self = watcher();
    if (self && (flags & MAP_FIXED)) {
        mw_thread_settle_own(self);
        mw_track_pages_leaving(self);
    }
    if (flags & MAP_FIXED)
        mw_placed_unmapping(wanted, bytes);
    if ((flags & MAP_FIXED) && !(protection & PROT_READ))
        mw_before_protecting((uintptr_t)wanted, bytes);
    void *start = MW_NEXT(mmap)(wanted, bytes, protection, flags, fd, offset);
    if (start == MAP_FAILED)
        return start;
    struct change change = { .start = (uintptr_t)start,
                             .bytes = bytes,
                             .offset = flags & MAP_ANONYMOUS ? 0 : offset,
                             .flags = flags,
                             .fd = fd,
                             .shm_id = -1 };
    if (self)
        after_mapping(self, &change, MW_FRAME);
    mw_plan_mapped(start, bytes, protection, flags, MW_FRAME);
    if (self && (flags & (MAP_POPULATE | MAP_LOCKED)) && protection != PROT_NONE)
        mw_track_touched(self, (struct mw_touch_record){
                                   .time_ns = mw_now_ns(),
                                   .start = change.start,
                                   .bytes = bytes,
                                   .ip = MW_FRAME[1],
                                   .kind = flags & MAP_ANONYMOUS ? MW_TOUCH_POPULATED : MW_TOUCH_READ_INTO });
    return start;
}

MW_EXPORT void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

MW_EXPORT int munmap(void *start, size_t bytes)
{
    if (!mw_next_resolved())
        return (int)mw_sys_as_libc(mw_syscall(SYS_munmap, start, bytes));
    struct mw_thread *self = watcher();
    if (self)
        before_unmapping(self, start, bytes);
    mw_placed_unmapping(start, bytes);
    return MW_NEXT(munmap)(start, bytes);
}

static void restore_range(struct mw_thread *, void *range)
{
    mw_ranges_add(range);
}

/* The object keeps its site and offsets, wherever it has gone. */
static void after_remapping(struct mw_thread *self, const struct change *old, uintptr_t start, size_t bytes)
{
    struct mw_range range = old->found;
    uint64_t offset = old->start - range.object.start;
    range.object.start = start - offset;
    if (start != old->start || offset + old->bytes >= range.object.bytes)
        range.object.bytes = offset + bytes;
    if (start != old->start)
        range.object.born = mw_stamp_now();
    range.start = start;
    range.end = MW_PAGE_UP(start + bytes);
    if (bytes > old->bytes && range.object.site != MW_ALLOCATOR_SITE)
        mw_track_count(self, range.object.site, 0, (int64_t)(bytes - old->bytes));
    mw_aside(self, restore_range, &range);
}

MW_EXPORT void *mremap(void *old_start, size_t old_bytes, size_t bytes, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | KEEPS_OLD_MAPPING) ? va_arg(arguments, void *) : nullptr;
    va_end(arguments);
    if (!mw_next_resolved())
        return (void *)mw_sys_as_libc(mw_syscall(SYS_mremap, old_start, old_bytes, bytes, flags, wanted));
    struct mw_thread *self = watcher();
    mw_placed_release_range(old_start, old_bytes);
    if (!self)
        return MW_NEXT(mremap)(old_start, old_bytes, bytes, flags, wanted);
    struct change old = { .start = (uintptr_t)old_start, .bytes = old_bytes };
    mw_aside(self, find_range, &old);
    if (!(flags & KEEPS_OLD_MAPPING))
        before_unmapping(self, old_start, old_bytes);
    uint64_t before_ns = mw_now_ns();
    void *start = MW_NEXT(mremap)(old_start, old_bytes, bytes, flags, wanted);
    bool failed = start == MAP_FAILED;
    if (old.found.object.site && (!failed || old_bytes <= old.found.end - old.start))
        after_remapping(self, &old, failed ? old.start : (uintptr_t)start, failed ? old_bytes : bytes);
    if (!failed && start != old_start && old_bytes)
        mw_track_touched(self, (struct mw_touch_record){ .time_ns = before_ns,
                                                         .start = (uintptr_t)start,
                                                         .caller = old.start,
                                                         .bytes = bytes < old_bytes ? bytes : old_bytes,
                                                         .kind = MW_TOUCH_MOVED });
    return start;
}

MW_EXPORT void *shmat(int id, const void *wanted, int flags)
{
    struct mw_thread *self = mw_thread_ready();
    void *start = MW_NEXT(shmat)(id, wanted, flags);
    struct shmid_ds segment = { .shm_segsz = 0 };
    if (self && start != (void *)-1 && !mw_syscall(SYS_shmctl, id, IPC_STAT, &segment)) {
        struct change change = { .start = (uintptr_t)start,
                                 .bytes = segment.shm_segsz,
                                 .flags = MAP_SHARED | MAP_ANONYMOUS,
                                 .shm_id = id };
        after_mapping(self, &change, MW_FRAME);
    }
    return start;
}

MW_EXPORT int shmdt(const void *start)
{
    struct mw_thread *self = mw_thread_ready();
    struct change change = { .start = (uintptr_t)start };
    if (self)
        mw_aside(self, find_range, &change);
    if (self && change.found.segment && change.found.object.start == change.start)
        before_unmapping(self, start, change.found.object.bytes);
    return MW_NEXT(shmdt)(start);
}
