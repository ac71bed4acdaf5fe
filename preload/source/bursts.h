/*
 * The kernel starts and stops a thread's sampling timer at every context switch, which in a virtual machine
 * can cost more than all else. So a thread that switches often is sampled in bursts: several times as fast,
 * for as small a part of the time. Bursts follow the wall clock, not the thread, so a sample stands for as
 * much as ever.
 */
#ifndef MW_SOURCE_BURSTS_H
#define MW_SOURCE_BURSTS_H

#include <stdint.h>

/* The timer source's `tend` and `leave`. */
uint64_t mw_bursts_tend(void);
void mw_bursts_leave(void);

#endif
