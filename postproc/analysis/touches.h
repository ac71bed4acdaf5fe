/* Finds the touch that put a page where it is. */
#ifndef MW_TOUCHES_H
#define MW_TOUCHES_H

#include "analysis/segments.h"

/* A sampled address, and what is known of the block around it. */
struct mw_page_query {
    const struct mw_image *image;
    uint64_t address, time_ns;
    uint64_t block_start, block_bytes; /* block_bytes 0: no known owner */
    uint64_t born_ns;                  /* 0: not known */
    bool own_mapping;                  /* the block is a mapping of its own, so older pages there are gone */
    bool is_stack;
    const struct mw_window *window; /* nullptr for private memory */
};

struct mw_evidence {
    const struct mw_touch *touch; /* nullptr: none */
    bool certain;                 /* a fault on this very page */
    bool is_lost;                 /* there was one, and no guess can stand in for it */
};

struct mw_touches;

/* With `real_nodes`, the faults that NUMA balancing causes on pages already placed are passed over. */
struct mw_touches *mw_touches_new(const struct mw_trace *trace, struct mw_segments *segments,
                                  bool real_nodes);
void mw_touches_free(struct mw_touches *touches);

struct mw_evidence mw_touches_find(const struct mw_touches *touches, const struct mw_page_query *query);

#endif
