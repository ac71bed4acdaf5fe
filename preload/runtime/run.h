/* Which run a process belongs to, and where that run is recorded. */
#ifndef MW_RUNTIME_RUN_H
#define MW_RUNTIME_RUN_H

#include <stdint.h>

/* 0 outside an MPI job. */
uint64_t mw_run_rank_plus_1(void);
/* Whether this is the process that speaks for the run on stderr. */
bool mw_run_is_led_here(void);
/* Whether an ancestor asked that nothing more be recorded. */
bool mw_run_is_abandoned(void);
/* Names the run, makes its folder and queues both for children. Returns the folder, or says why not. */
const char *mw_run_join(void);
/* Keeps children quiet, since this process has already said why nothing is recorded. */
void mw_run_abandon(void);

#endif
