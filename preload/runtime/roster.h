/* The threads' states, in use or waiting for reuse. They stay mapped, so anyone may look at them. */
#ifndef MW_RUNTIME_ROSTER_H
#define MW_RUNTIME_ROSTER_H

#include <stdint.h>

#define MW_MAX_THREADS 32768

struct mw_thread;

bool mw_roster_start(void);
/* Gives the calling thread the first free state. nullptr when out of memory. */
struct mw_thread *mw_roster_take(void);
void mw_roster_release(struct mw_thread *thread);
bool mw_roster_has(uint64_t tid);
void mw_roster_after_fork(void);

unsigned mw_threads_count(void);
struct mw_thread *mw_threads_at(unsigned index);

#endif
