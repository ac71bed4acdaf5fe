/* The recording's folder: DIR/<run>/<host>. */
#ifndef MW_OUTPUT_FOLDER_H
#define MW_OUTPUT_FOLDER_H

#include "os/text.h"

/* Creates what is missing, private to the user. Returns 0 or -errno. */
int mw_folder_make(const char *recording, const char *run);
/* Returns a descriptor or -errno. */
int mw_folder_open(const char *name, int flags);

/* Before the process changes its user or root: keeps the folder within reach through a descriptor. */
void mw_folder_hold(bool for_any_user);
/* That descriptor, or -1. */
int mw_folder_held(void);

#endif
