/* The values of the MEMWATCH_* variables, read once at start. */
#ifndef MW_RUNTIME_SETTINGS_H
#define MW_RUNTIME_SETTINGS_H

#include "mw_settings.h"

/* Says what is wrong with any variable, and keeps its default. False if there is no safe one to keep. */
bool mw_settings_read(void);
/* nullptr if unset or empty. */
const char *mw_setting_text(enum mw_setting_id id);
uint64_t mw_setting_number(enum mw_setting_id id);
/* Compares a typed word with a lower-case one, whatever its case and the spaces around it. */
bool mw_setting_is(const char *typed, const char *word);

#endif
