/* Counts each thread's loads from local and from remote memory, so that samples can be scaled to totals. */
#ifndef MW_SOURCE_COUNTERS_H
#define MW_SOURCE_COUNTERS_H

#include "output/stream.h"
#include "source/source.h"

/* The event number of the ring through which the counts arrive. */
#define MW_COUNTERS_EVENT 0xff

/* Once, before any open. False where the kernel has no such counters for this processor. */
bool mw_counters_probe(void);

/* Does nothing if counters or locked memory are short. Uses the sampler's `state`. */
void mw_counters_open(struct mw_sampler *sampler);
void mw_counters_close(struct mw_sampler *sampler);

void mw_counters_write(struct mw_stream *stream, const struct mw_perf_sample *tick);

#endif
