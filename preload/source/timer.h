#ifndef MW_SOURCE_TIMER_H
#define MW_SOURCE_TIMER_H

#include "runtime/thread.h"

/*
 * Replaces the thread's event, whose descriptor is long closed, with a disabled one whose descriptor it
 * returns. Works once for each thread; under its lock. Or returns -errno.
 */
int mw_timer_take_over(struct mw_thread *thread, uint64_t *id_out);

#endif
