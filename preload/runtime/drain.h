/* The background thread that reads the rings of threads that call no wrapper, and writes the files. */
#ifndef MW_RUNTIME_DRAIN_H
#define MW_RUNTIME_DRAIN_H

#include <stdint.h>

/* These three run with signals blocked. Calls nest: it runs again once every stop has had its start. */
void mw_drain_start(void);
/* Returns when the kernel no longer counts it among the process's threads. */
void mw_drain_stop(void);
/* Adds a drain thread if this many of the program's call for one. */
void mw_drain_provide_for(unsigned threads);

unsigned mw_drains_count(void);
bool mw_is_drain(uint64_t tid);
/* Asks for a few quick rounds. Cheap, and safe anywhere. */
void mw_drain_hurry(void);
void mw_drain_after_fork(void);

#endif
