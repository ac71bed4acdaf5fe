/* Keeps threads on the CPUs of the nodes that the plan gives their slots. Private to plan/. */
#ifndef MW_PLAN_PINS_H
#define MW_PLAN_PINS_H

#include <stdint.h>

/* At start-up. Reports and drops the pins that are impossible here. */
void mw_pins_start(void);

/* In a thread that is about to create one. */
void mw_pins_creating(void);

/* In a new thread. */
void mw_pins_apply(uint64_t slot);

/* In a forked child, which gets back all the CPUs that its parent started with. */
void mw_pins_after_fork(void);

#endif
