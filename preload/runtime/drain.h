/* The background thread that reads the rings of threads that call no wrapper, and writes the files. */
#ifndef MW_RUNTIME_DRAIN_H
#define MW_RUNTIME_DRAIN_H

/* These two run with signals blocked. Calls nest: it runs again once every stop has had its start. */
void mw_drain_start(void);
/* Returns when the kernel no longer counts it among the process's threads. */
void mw_drain_stop(void);
/* Asks for a few quick rounds. Cheap, and safe anywhere. */
void mw_drain_hurry(void);
void mw_drain_after_fork(void);

#endif
