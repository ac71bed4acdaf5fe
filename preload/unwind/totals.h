/* Gets sites, and the threads' counts for them, into the process file. */
#ifndef MW_UNWIND_TOTALS_H
#define MW_UNWIND_TOTALS_H

#include <stdint.h>

struct mw_thread;

bool mw_totals_start(void);
/* Another record names this site, so it must be written even if this image allocated nothing there. */
void mw_totals_want(uint32_t site);
/* Until the `last` time, a total is written again only once it has grown by an eighth. One caller at a time.
 */
void mw_totals_write(bool last);
/* Takes back what the thread has allocated so far through the library that holds `function`. */
void mw_totals_disown(struct mw_thread *self, uintptr_t function);
void mw_totals_after_fork(void);

#endif
