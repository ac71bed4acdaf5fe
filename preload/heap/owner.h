#ifndef MW_HEAP_OWNER_H
#define MW_HEAP_OWNER_H

#include "mw_format.h"
#include "os/clock.h"
#include "runtime/thread.h"

/* Fills in the site, offset, size and birth of whatever held the sample's address at the sample's time. */
void mw_owner_find(struct mw_sample_record *sample, const struct mw_thread *sampled,
                   const struct mw_clock *clock);

#endif
