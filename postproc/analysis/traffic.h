/* Turns timer samples, which measure time, into counts of accesses, wherever a loop's counter allows. */
#ifndef MW_TRAFFIC_H
#define MW_TRAFFIC_H

#include "analysis/profile.h"

struct mw_traffic_counter;

struct mw_traffic_counter *mw_traffic_begin(void);

/*
 * Takes each sample that is in a loop, a thread at a time and in order. `number` is its place among all of
 * the thread's. `loop` is a small number for the loop, the same in every process. `object` may be nullptr.
 */
void mw_traffic_add(struct mw_traffic_counter *counter, uint32_t thread, uint64_t number, uint32_t loop,
                    const struct mw_sample_record *sample, struct mw_object *object);

/* Fills in the objects' `traffic`, and frees the counter. */
void mw_traffic_finish(struct mw_traffic_counter *counter);

#endif
