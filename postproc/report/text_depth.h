/* One object in depth, for `memwatch show`. */
#ifndef MW_TEXT_DEPTH_H
#define MW_TEXT_DEPTH_H

#include "report/source_text.h"
#include "report/text.h"

void mw_text_depth(FILE *out, const json_t *run, const json_t *object, struct mw_source_text *sources);

#endif
