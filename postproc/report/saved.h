/* Reads a JSON report back. Use mw_document_load, which takes recordings too. */
#ifndef MW_SAVED_H
#define MW_SAVED_H

#include "report/document.h"

/* Checks the fields that every report has, and makes its texts printable. */
json_t *mw_saved_load(const char *path, const struct mw_profile_options *options, GError **error);

#endif
