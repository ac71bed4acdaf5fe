/* First touches: minor page faults, joined into runs. Under the thread's lock, open aside. */
#ifndef MW_SOURCE_TOUCHES_H
#define MW_SOURCE_TOUCHES_H

#include "output/stream.h"
#include "source/ring.h"

/* A loop that fills several arrays at once has a run open for each. */
#define MW_OPEN_RUNS 8

struct mw_touches {
    struct mw_ring ring;
    unsigned run_count;
    struct mw_touch_record runs[MW_OPEN_RUNS];
    uint64_t ranges_read_into[64]; /* hashes of recent ones, so that a reused buffer is recorded once */
};

int mw_touches_open(struct mw_touches *touches);
void mw_touches_close(struct mw_touches *touches);
/* An event that overflows `parts` times while the open ring fills. */
struct perf_event_attr mw_touches_counter(const struct mw_touches *touches, unsigned parts);
/* MW_PROCESS_* flags for what the events opened so far can see. */
uint64_t mw_touches_reach(void);
/* Returns how full the ring was, in 256ths. */
unsigned mw_touches_read(struct mw_touches *touches, struct mw_stream *stream);

#endif
