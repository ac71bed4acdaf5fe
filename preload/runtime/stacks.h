/* Where a thread's stack and static TLS lie. libc would tell, but it allocates and locks to do so. */
#ifndef MW_RUNTIME_STACKS_H
#define MW_RUNTIME_STACKS_H

#include "runtime/thread.h"

/* For a thread that was created with a stack of `bytes`. */
struct mw_stack mw_stack_created(size_t bytes);
/* For the first thread, or one that we did not see created. */
struct mw_stack mw_stack_guess(void);

/* Enters the stack and TLS as objects, and takes them out again. */
void mw_stacks_add(struct mw_thread *self, const struct mw_birth *birth);
void mw_stacks_remove(struct mw_thread *thread);
/* An image writes some of its stack and TLS before its events open. `fork_frame` is 0 after an exec. */
void mw_stacks_record_first_touches(struct mw_thread *first, uintptr_t fork_frame);
/* From the constructor, where the loader may be asked: learns the size of static TLS. */
void mw_stacks_measure_tls(struct mw_thread *self);

#endif
