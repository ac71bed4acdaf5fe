/* Getting what has been gathered onto the disk: now and then, and when the image ends. */
#ifndef MW_RUNTIME_CHECKPOINT_H
#define MW_RUNTIME_CHECKPOINT_H

#include "mw_format.h"

/* On the drain thread. */
void mw_checkpoint(void);
void mw_checkpoint_count_unseen(uint64_t threads);

/* From any wrapper. After an exec that failed, call it again with MW_END_WITHDRAWN. */
void mw_checkpoint_end(enum mw_end_kind kind);
/* Ends the recording early, and tells the report why. With signals blocked. */
void mw_checkpoint_stop(const char *reason);
/* Before the process changes its user or root. With signals blocked. */
void mw_checkpoint_keep_access(void);
void mw_checkpoint_after_fork(void);

#endif
