/* The HTML page: data, and a script that draws it in the browser. types.js describes the data. */
#ifndef MW_PAGE_H
#define MW_PAGE_H

#include "report/document.h"
#include "report/source_text.h"

#include <stdio.h>

/*
 * A report as the script wants it, with the objects listed in `objects`, an array of the document's entries.
 * Without `sources` it has no source lines. Returns a new reference.
 */
json_t *mw_page_report(const json_t *document, const json_t *objects, struct mw_source_text *sources);

/* The first `count` of the document's objects, as a new array. */
json_t *mw_page_first_objects(const json_t *document, size_t count);

/* By default a page lists this many objects at most, which a browser still opens at once. */
#define MW_PAGE_OBJECTS 10000

void mw_page_write(const json_t *data, FILE *out);

#endif
