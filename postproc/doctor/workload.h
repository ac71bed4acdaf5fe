/*
 * The program that doctor records, whose answer is known. The main thread fills one buffer; a worker, on
 * another node if there is one, fills a second and then reads both at random. So the first is all remote.
 */
#ifndef MW_WORKLOAD_H
#define MW_WORKLOAD_H

#include <stddef.h>

/* The buffers are told apart by size, which needs no symbols: the far one is larger by this much. */
#define MW_WORKLOAD_FAR_EXTRA_BYTES 4096
/* What it prints if its threads ran on different nodes. */
#define MW_WORKLOAD_APART "apart\n"

struct mw_workload {
    size_t bytes; /* of the near buffer; a power of two */
    size_t loads; /* from each buffer */
};

/* "quick", "long", or "large", which also outgrows the caches. */
struct mw_workload mw_workload_named(const char *name);
bool mw_workload_run(struct mw_workload workload);

#endif
