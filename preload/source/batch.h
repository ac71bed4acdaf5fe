/*
 * Large PEBS: the processor collects up to about a thousand samples before the kernel sees any. They come
 * late, on the kernel's own clock, and all at once; the last ones come only if the event is read.
 */
#ifndef MW_SOURCE_BATCH_H
#define MW_SOURCE_BATCH_H

#include "source/source.h"

/*
 * Keeps a copy of `fd` for flushing. Fails where the ring could not take a whole batch, or the samples would
 * bear the time of their delivery: the caller then opens the event unbatched.
 */
int mw_batch_admit(const struct mw_sampler *sampler, const struct mw_ring *ring, int fd, uint64_t id);

/* When the access took place, on CLOCK_MONOTONIC. */
uint64_t mw_batch_time_ns(const struct mw_ring *ring, const struct mw_clock *clock, uint64_t perf_time);

void mw_batch_flush(const struct mw_sampler *sampler);
/* Closes the sampler's descriptors, or with nullptr everyone's. */
void mw_batch_release(const struct mw_sampler *sampler);

#endif
