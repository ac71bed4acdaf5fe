#ifndef MW_HOOKS_PROTECT_H
#define MW_HOOKS_PROTECT_H

#include <stddef.h>
#include <stdint.h>

/* Before a range may become unreadable. Takes no lock. */
void mw_before_protecting(uintptr_t start, size_t bytes);

#endif
