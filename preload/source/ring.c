#include "source/ring.h"

#include "os/perf.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The budget keeps the smallest rings, a header and one page, that this many threads must have. */
#define PROMISED_THREADS 512
#define SMALLEST_RING_PAGES 2
/* No ring takes more than this fraction of what is not promised. */
#define SHARE 12
#define UNLIMITED_PAGES (1L << 40)

static long budget_pages, used_pages, required_rings;
static unsigned rings_per_thread = 1;

static bool may_lock_anything(void)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct data[2] = { { 0, 0, 0 }, { 0, 0, 0 } };
    return !mw_syscall(SYS_capget, &header, data) && data[0].effective >> CAP_IPC_LOCK & 1;
}

/* The kernel charges a pool that the user's processes share, then this process's own limit. */
static long find_budget(void)
{
    struct rlimit limit = { 0, 0 };
    mw_syscall(SYS_prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    if (may_lock_anything() || limit.rlim_cur / MW_PAGE_BYTES > UNLIMITED_PAGES)
        return UNLIMITED_PAGES;
    uint64_t pool_kb = mw_sys_read_number("/proc/sys/kernel/perf_event_mlock_kb") *
                       (mw_sys_read_number("/sys/devices/system/cpu/online") + 1);
    return (long)((limit.rlim_cur + pool_kb * 1024) / MW_PAGE_BYTES) + 1;
}

static long spare_pages(void)
{
    if (!MW_LOAD(budget_pages))
        MW_STORE(budget_pages, find_budget());
    long budget = MW_LOAD(budget_pages);
    long wanted = PROMISED_THREADS * MW_LOAD(rings_per_thread);
    long waiting = (budget / 4 < wanted ? budget / 4 : wanted) - MW_LOAD(required_rings);
    return budget - MW_LOAD(used_pages) - (waiting > 0 ? waiting * SMALLEST_RING_PAGES : 0);
}

static void charge(long pages, long count)
{
    __atomic_add_fetch(&used_pages, pages, __ATOMIC_RELAXED);
    __atomic_add_fetch(&required_rings, count, __ATOMIC_RELAXED);
}

int mw_ring_map(struct mw_ring *ring, int fd, unsigned wanted_pages, bool optional)
{
    long spare = spare_pages();
    if (optional && spare < SHARE)
        return -EPERM;
    unsigned pages = wanted_pages;
    while (pages > 1 && pages > spare / SHARE)
        pages /= 2;
    /* Charged first, or threads that start together would all count on the same spare pages. */
    long reserved = pages + 1;
    charge(reserved, !optional);
    int err;
    while ((err = mw_sys_perf_map(fd, pages, &ring->page)) && pages > 1 && (err == -EPERM || err == -ENOMEM))
        pages /= 2;
    charge((err ? 0 : (long)pages + 1) - reserved, -(err && !optional));
    if (err)
        return err;
    ring->tail = 0;
    ring->data_pages = pages;
    ring->was_full = false;
    ring->optional = optional;
    return 0;
}

int mw_ring_open(struct mw_ring *ring, struct perf_event_attr *attr, unsigned wanted_pages, bool optional)
{
    uint64_t id = 0;
    int fd = mw_sys_perf_open(attr, 0, -1, &id);
    if (fd < 0)
        return fd;
    int err = mw_ring_map(ring, fd, wanted_pages, optional);
    mw_sys_perf_close(fd, id);
    return err == -EPERM ? -ENOMEM : err; /* EPERM from the open is a different complaint */
}

void mw_ring_unmap(struct mw_ring *ring)
{
    if (!ring->page)
        return;
    mw_sys_perf_unmap(ring->page, ring->data_pages);
    charge(-(long)ring->data_pages - 1, -!ring->optional);
    ring->page = nullptr;
}

void *mw_ring_replace(struct mw_ring *ring, const struct mw_ring *fresh)
{
    struct mw_ring old = *ring;
    MW_STORE(ring->page, fresh->page);
    *ring = *fresh;
    /* The kernel lets a ring go only as a whole. */
    mw_syscall(SYS_mmap, old.page, (old.data_pages + 1) * MW_PAGE_BYTES, PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    mw_syscall(SYS_munmap, (char *)old.page + MW_PAGE_BYTES, old.data_pages * MW_PAGE_BYTES);
    mw_syscall(SYS_madvise, old.page, MW_PAGE_BYTES, MADV_DONTFORK);
    charge(-(long)old.data_pages - 1, -!old.optional);
    return old.page;
}

void mw_ring_reset_budget(void)
{
    budget_pages = used_pages = required_rings = 0;
}

void mw_ring_expect(unsigned rings)
{
    MW_STORE(rings_per_thread, rings);
}

static void copy_out(const struct mw_ring *ring, uint64_t position, void *out, size_t bytes)
{
    const char *data = (const char *)ring->page + MW_PAGE_BYTES;
    size_t size = ring->data_pages * MW_PAGE_BYTES, at = position & (size - 1);
    size_t before_end = bytes < size - at ? bytes : size - at;
    memcpy(out, data + at, before_end);
    if (before_end < bytes)
        memcpy((char *)out + before_end, data, bytes - before_end);
}

size_t mw_ring_read(struct mw_ring *ring, void (*visit)(const struct mw_ring_record *, void *), void *context)
{
    uint64_t head = mw_ring_head(ring), first = ring->tail;
    if (head == first)
        return 0;
    struct mw_ring_record record = { .header.size = 0 };
    for (uint64_t at = first; at < head; at += record.header.size) {
        copy_out(ring, at, &record.header, sizeof(record.header));
        if (record.header.size < sizeof(record.header) || record.header.size > head - at)
            break;
        if (record.header.size > sizeof(record))
            continue;
        copy_out(ring, at, &record, record.header.size);
        visit(&record, context);
    }
    /* The kernel announces a loss only with the next record that fits, which may never come. */
    ring->was_full = mw_ring_head(ring) - first + record.header.size >= ring->data_pages * MW_PAGE_BYTES;
    /* Release: the kernel may overwrite these bytes as soon as it sees the new tail. */
    MW_STORE(ring->page->data_tail, head);
    MW_STORE(ring->tail, head);
    return head - first;
}
