/* When only placing, a thread still needs a state to walk its stack with. It is never mw_self. */
#ifndef MW_PLAN_WALKER_H
#define MW_PLAN_WALKER_H

#include "runtime/thread.h"

/* At start-up. False when out of memory. */
bool mw_walkers_start(const struct mw_birth *birth);
void mw_walker_begin(const struct mw_birth *birth);
void mw_walkers_after_fork(void);

/* nullptr unless the process is only placing and the thread may call mw_aside. */
struct mw_thread *mw_walker(void);

#endif
