/* A source of samples. A new one is a file that fills in mw_source, and a row in source.c. */
#ifndef MW_SOURCE_SOURCE_H
#define MW_SOURCE_SOURCE_H

#include "mw_format.h"
#include "os/clock.h"
#include "os/text.h"
#include "source/ring.h"

#define MW_SAMPLER_RINGS 8

struct mw_thread;

/* A thread's open events. */
struct mw_sampler {
    unsigned ring_count; /* of the rings that can hold samples; wrappers look at each on every call */
    bool arrives_late;   /* samples may reach a ring long after their time; needs mw_heap.stamped */
    struct mw_ring rings[MW_SAMPLER_RINGS];
    uint64_t state[64]; /* the source's own; zero before open */
};

/* Functions run with signals blocked. Those given a thread run under its lock. Optional ones may be nullptr.
 */
struct mw_source {
    enum mw_source_id id;
    /* Optional. Once per executable, before any open: learns what the machine offers; -ENODEV if not this. */
    int (*probe)(struct mw_text *why);
    /* Runs on the thread. Undoes its work if it fails, and adds cause and remedy to `why`. */
    int (*open)(struct mw_thread *thread, struct mw_text *why);
    /* Optional. Adds EVENT records to the process file: once the source is chosen, and after each fork. */
    void (*describe)(void);
    /*
     * Completes a sample whose time, ip and cpu are copied already. False drops it. May run on any thread,
     * the drain thread too, which has no libc state and its own descriptor table.
     */
    bool (*translate)(struct mw_thread *thread, const struct mw_ring *ring, unsigned misc,
                      const struct mw_perf_sample *raw, const struct mw_clock *clock,
                      struct mw_sample_record *sample);
    /*
     * Optional, as a pair. On a drain thread with its own descriptor table, holding no lock: in each round,
     * returning the time by which it wants the next, and before that thread ends.
     */
    uint64_t (*tend)(void);
    void (*leave)(void);
    /* Optional. Before the last reading of the rings, on any of the host's threads. */
    void (*flush)(struct mw_thread *thread);
    /* Optional. Recording has stopped for good: the host must feel no more of it. On any thread. */
    void (*silence)(struct mw_thread *thread);
    /* Optional. Releases what open took; rings still mapped afterwards are unmapped for it. */
    void (*close)(struct mw_thread *thread);
    /* Optional. In a forked child, where samplers are wiped: closes inherited descriptors. */
    void (*forget)(void);
    /* Optional. CPU time that a sample stands for. */
    uint64_t (*period_ns)(void);
};

extern const struct mw_source mw_pebs_source, mw_ibs_source, mw_timer_source, mw_signal_source;

/* The source in use; nullptr for `none`. */
extern const struct mw_source *mw_source;

/*
 * Opens the first thread with the source that the settings name, or under `auto` the best that works.
 * Returns 0, with `why` saying what stood in the way of a better one, or -errno and why there is none.
 */
int mw_source_choose(struct mw_thread *first, struct mw_text *why);

/* Adds cause and remedy for a failed perf_event_open or ring mapping. */
void mw_source_explain_refusal(int err, struct mw_text *why);

/* What the sources that sample registers put in their rings. */
extern const struct mw_perf_layout mw_registers_layout;

/* The `translate` of sources that sample registers: finds the address by decoding. */
bool mw_source_decode(struct mw_thread *thread, const struct mw_ring *ring, unsigned misc,
                      const struct mw_perf_sample *raw, const struct mw_clock *clock,
                      struct mw_sample_record *sample);

/* Call after libc may have replaced the signal source's handler, as it does for its first thread. */
void mw_signal_source_reclaim(void);

#endif
