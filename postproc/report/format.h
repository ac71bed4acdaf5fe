/* A report format is one file that defines a writer, plus one row in cmd/report.c. */
#ifndef MW_REPORT_FORMAT_H
#define MW_REPORT_FORMAT_H

#include "report/document.h"

#include <stdio.h>

struct mw_format_options {
    unsigned top; /* how many objects to list; 0: the format's own choice */
};

/* Failed writes show when the caller closes `out`. */
typedef void mw_format_writer(const json_t *document, const struct mw_format_options *options, FILE *out);

mw_format_writer mw_text_write;
mw_format_writer mw_json_write;

#endif
