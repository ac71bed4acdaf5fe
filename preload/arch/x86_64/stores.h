/* A thread hardly ever waits for a store, so its samples alone would make all data seem read-only. */
#ifndef MW_ARCH_STORES_H
#define MW_ARCH_STORES_H

#include "search.h"

/* Marks a sampled load if the next few instructions store to the same place, as in `a[i] += x`. */
void mw_stores_find_update(struct mw_search *search);
/* For one sample in MW_SAMPLES_A_STORE, notes some store that the code is heading for, as in `b[i] = sum`. */
void mw_stores_find_upcoming(struct mw_search *search);

#endif
