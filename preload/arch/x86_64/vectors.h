/* Vector registers are not sampled. Those that a loop leaves alone or steps steadily can be worked out. */
#ifndef MW_ARCH_VECTORS_H
#define MW_ARCH_VECTORS_H

#include "loop.h"

/* Adds to what a machine at `ip` knows, reading memory as it is now. `loop` is the one around it, or nullptr.
 */
void mw_vectors_recall(struct mw_machine *machine, const struct mw_loop *loop, struct mw_code *code,
                       uintptr_t ip);

#endif
