/* The values of the MEMWATCH_* variables, read once at start. */
#ifndef MW_RUNTIME_SETTINGS_H
#define MW_RUNTIME_SETTINGS_H

#include "mw_settings.h"

#include <stdbool.h>

/* Says what is wrong with any variable, and keeps the default for it. */
void mw_settings_read(void);
/* NULL if unset or empty. */
const char *mw_setting_text(enum mw_setting_id id);
uint64_t mw_setting_number(enum mw_setting_id id);

/* getenv, which the host may replace with one that is not ready yet. NULL if unset or empty. */
const char *mw_environment_get(const char *name);
/* Compares a typed word with a lower-case one, whatever its case and the spaces around it. */
bool mw_setting_is(const char *typed, const char *word);

#endif
