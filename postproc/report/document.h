/*
 * The JSON report, which docs/formats.md describes. Every format, diff and check work from it alone, so a
 * saved report serves wherever a recording does. Equal values may be shared within it: treat it as read-only.
 */
#ifndef MW_DOCUMENT_H
#define MW_DOCUMENT_H

#include "analysis/profile.h"

#include <jansson.h>

#define MW_SCHEMA 1
/* How many objects, from the top, get a matrix, threads, map and timeline. */
#define MW_DETAILED_OBJECTS 50

/* `path` is a recording, or a saved report if the options ask for nothing that it lacks. */
json_t *mw_document_load(const char *path, const struct mw_profile_options *options, GError **error);

/* `focus`, unless nullptr, gets every detail wherever it ranks. */
json_t *mw_document_new(const struct mw_profile *profile, const struct mw_object *focus);

/* Readers that tolerate what is absent, null or of another type, as in an edited report: "" and 0. */
const char *mw_json_text(const json_t *object, const char *key);
double mw_json_number(const json_t *object, const char *key);

/* Whether the figure was measured, as opposed to null. */
bool mw_json_has(const json_t *object, const char *key);

/* Whether any sample has a data address. If none has, an object's 0 samples say nothing of its use. */
bool mw_json_saw_accesses(const json_t *run);

/* The samples on known nodes, of anything with `local` and `remote`. */
double mw_json_placed(const json_t *counts);

/* "function (file:line)" for a frame, access line or first touch, as a new string. */
char *mw_json_place(const json_t *frame);

#endif
