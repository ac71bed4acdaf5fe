/* The site of the call path that led to a wrapper: along a trail if there is one, else by a walk. */
#ifndef MW_UNWIND_PATHS_H
#define MW_UNWIND_PATHS_H

#include "runtime/thread.h"
#include "unwind/sites.h"

/* A wrapper's frame: its caller's frame pointer, then the return address. */
#define MW_FRAME ((const uintptr_t *)__builtin_frame_address(0))

/* Small blocks have sites of their own, because only they are rationed. Never 0. */
uint32_t mw_path_walked(struct mw_thread *self, const uintptr_t *frame, bool small);
/*
 * The same for a path that mw_trail_site did not find. Only for a thread in the allocator, where no signal
 * handler can come to change its trails.
 */
uint32_t mw_path_sought(struct mw_thread *self, const uintptr_t *frame, bool small);

/* All below run with signals blocked. */
bool mw_paths_start(void);
/* Keeps paths through unloaded code from matching whatever is loaded there next. */
void mw_paths_forget(uintptr_t start, uintptr_t end);

#endif
