/* Shared memory: one segment may be mapped at different addresses in several processes. */
#ifndef MW_SEGMENTS_H
#define MW_SEGMENTS_H

#include "trace/trace.h"

struct mw_segment {
    const struct mw_site *site; /* where it was first mapped, or nullptr */
    uint64_t bytes;
    struct mw_spans *faults, *hints; /* by offset, from every process; filled in by touches.c */
};

/* A range of one image that shows part of a segment. */
struct mw_window {
    const struct mw_mapping_record *mapping;
    const struct mw_site *site; /* or nullptr */
    struct mw_segment *segment;
};

struct mw_segments {
    GPtrArray *all;          /* struct mw_segment */
    GArray *windows;         /* struct mw_window */
    struct mw_spans **spans; /* the windows by address, for each image */
    unsigned images;
};

struct mw_segments *mw_segments_new(const struct mw_trace *trace);
void mw_segments_free(struct mw_segments *segments);

/* nullptr where no segment was mapped at that time. */
const struct mw_window *mw_segments_window(const struct mw_segments *segments, const struct mw_image *image,
                                           uint64_t address, uint64_t time_ns);

static inline uint64_t mw_window_offset(const struct mw_window *window, uint64_t address)
{
    return address - window->mapping->start + window->mapping->offset;
}

#endif
