/* The environment, without getenv and setenv: a shell replaces those with its own, not ready this early. */
#ifndef MW_RUNTIME_ENVIRONMENT_H
#define MW_RUNTIME_ENVIRONMENT_H

#include "os/text.h"

/* nullptr if unset or empty. */
const char *mw_environment_find(char *const *environment, const char *name);
const char *mw_environment_get(const char *name);

/* Queues a variable for mw_environment_publish. Returns its value's place, which may later be shortened. */
char *mw_environment_set(const char *name, const char *value);
/* Queues LD_PRELOAD with absolute paths, so that children in other folders find the libraries. */
void mw_environment_anchor_preload(void);
/* From the constructor only. */
void mw_environment_publish(void);

/* Adds the first `length` characters of `path`, after the working folder if they are relative. */
void mw_add_absolute_path(struct mw_text *text, const char *path, size_t length);

#endif
