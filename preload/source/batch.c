#include "source/batch.h"

#include "os/descriptor.h"
#include "os/perf.h"
#include "output/journal.h"

/* A batch of 1024 samples of 64 bytes, and as much again for what waits in the ring. */
#define LEAST_RING_PAGES 32
#define MAX_DESCRIPTORS 1024

/* Outside the samplers, so that a forked child, where those are wiped, can still close them. */
static struct kept {
    const struct mw_sampler *owner; /* nullptr: free */
    int fd;
    uint64_t id;
} kept[MAX_DESCRIPTORS];

static bool in_use;

static int decline(const char *reason)
{
    static bool said;
    if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
        mw_note(MW_NOTE_INFO, "MEMWATCH_BATCH has no effect on some or all threads: %s", reason);
    return -EOPNOTSUPP;
}

static bool keep(const struct mw_sampler *sampler, int fd, uint64_t id)
{
    int copy = mw_descriptor_copy_high(fd);
    if (copy < 0)
        return false;
    MW_STORE(in_use, true);
    for (struct kept *entry = kept; entry < kept + MAX_DESCRIPTORS; entry++) {
        const struct mw_sampler *nobody = nullptr;
        if (__atomic_compare_exchange_n(&entry->owner, &nobody, sampler, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            entry->fd = copy;
            entry->id = id;
            return true;
        }
    }
    mw_sys_perf_close(copy, id);
    return false;
}

int mw_batch_admit(const struct mw_sampler *sampler, const struct mw_ring *ring, int fd, uint64_t id)
{
    if (!ring->page->cap_user_time_zero)
        return decline("this machine's clock cannot date batched samples; unset the variable");
    if (ring->data_pages < LEAST_RING_PAGES)
        return decline("a batch needs a ring of 128 KiB; raise 'ulimit -l'");
    return keep(sampler, fd, id) ? 0 : decline("each event needs a descriptor; raise 'ulimit -n'");
}

/* The inverse of time = time_zero + (ticks * time_mult >> time_shift), as <linux/perf_event.h> gives it. */
uint64_t mw_batch_time_ns(const struct mw_ring *ring, const struct mw_clock *clock, uint64_t perf_time)
{
    const volatile struct perf_event_mmap_page *page = ring->page;
    uint64_t zero, factor, shift;
    uint32_t sequence;
    do {
        sequence = MW_LOAD(page->lock);
        zero = page->time_zero;
        factor = page->time_mult;
        shift = page->time_shift;
        /* Pairs with the barriers in the kernel's perf_event_update_userpage. */
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    } while (page->lock != sequence);
    uint64_t time = perf_time - zero;
    return mw_clock_ns_at(clock, (time / factor << shift) + (time % factor << shift) / factor);
}

void mw_batch_flush(const struct mw_sampler *sampler)
{
    uint64_t count;
    for (struct kept *entry = kept; MW_LOAD(in_use) && entry < kept + MAX_DESCRIPTORS; entry++)
        if (MW_LOAD(entry->owner) == sampler)
            mw_sys_perf_read(entry->fd, entry->id, &count, sizeof(count));
}

void mw_batch_release(const struct mw_sampler *sampler)
{
    for (struct kept *entry = kept; MW_LOAD(in_use) && entry < kept + MAX_DESCRIPTORS; entry++) {
        const struct mw_sampler *owner = MW_LOAD(entry->owner);
        if (!owner || (sampler && owner != sampler))
            continue;
        mw_sys_perf_close(entry->fd, entry->id);
        MW_STORE(entry->owner, nullptr);
    }
}
