/* A perf ring: its share of the locked-memory budget, and reading its records. One reader at a time. */
#ifndef MW_SOURCE_RING_H
#define MW_SOURCE_RING_H

#include "mw_perf_record.h"
#include "os/sys.h"

/* Longer records are skipped; none of our events writes one. */
#define MW_RING_RECORD_WORDS 48

struct mw_ring {
    struct perf_event_mmap_page *page; /* nullptr while closed */
    uint64_t tail;
    uint32_t data_pages;
    uint16_t event; /* the source's own number for what fills it */
    bool was_full;  /* and the kernel has not yet said how much it dropped */
    bool optional;
    const struct mw_perf_layout *layout;
};

struct mw_ring_record {
    struct perf_event_header header;
    uint64_t body[MW_RING_RECORD_WORDS];
};

/*
 * Maps `wanted_pages` (a power of two, or 0 for the header alone), or fewer if the budget is tight.
 * The event then lives until mw_ring_unmap, with or without its descriptor. An `optional` ring is refused
 * rather than take what later threads need for their samples.
 */
int mw_ring_map(struct mw_ring *ring, int fd, unsigned wanted_pages, bool optional);
/* Opens an event, maps it and closes its descriptor. */
int mw_ring_open(struct mw_ring *ring, struct perf_event_attr *attr, unsigned wanted_pages, bool optional);
void mw_ring_unmap(struct mw_ring *ring);
/*
 * Ends the ring's event and goes on with `fresh`. A wrapper may be about to look at the old header, so an
 * empty page stays in its place. Returns that page, to be unmapped when the thread ends.
 */
void *mw_ring_replace(struct mw_ring *ring, const struct mw_ring *fresh);
/* A forked child has none of its parent's rings. */
void mw_ring_reset_budget(void);
/* How many rings that are not optional each thread needs, if more than one. */
void mw_ring_expect(unsigned rings);

MW_INLINE uint64_t mw_ring_head(const struct mw_ring *ring)
{
    /* Acquire: pairs with the kernel's barrier between writing a record and moving the head. */
    return MW_LOAD(ring->page->data_head);
}

MW_INLINE bool mw_ring_pending(const struct mw_ring *ring)
{
    /* Acquire: pairs with mw_ring_read, so that whoever sees no samples also sees them settled. */
    return mw_ring_head(ring) != MW_LOAD(ring->tail);
}

/* Hands every waiting record to `visit`, then frees their space. Returns the bytes that they took. */
size_t mw_ring_read(struct mw_ring *ring, void (*visit)(const struct mw_ring_record *, void *),
                    void *context);

static inline bool mw_ring_parse(const struct mw_ring *ring, const struct mw_ring_record *record,
                                 struct mw_perf_sample *sample)
{
    return mw_perf_parse_sample(ring->layout, record->body, record->header.size / 8 - 1, sample);
}

#endif
