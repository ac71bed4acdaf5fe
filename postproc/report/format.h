/* A report format is one file that defines a writer, plus one row in cmd/report.c. */
#ifndef MW_REPORT_FORMAT_H
#define MW_REPORT_FORMAT_H

#include "report/document.h"

#include <stdio.h>

struct mw_format_options {
    unsigned top;     /* how many objects to list; 0: the format's own choice */
    const char *root; /* where to look for source files first, or nullptr */
};

/* Failed writes show when the caller closes `out`. */
typedef void mw_format_writer(const json_t *document, const struct mw_format_options *options, FILE *out);

mw_format_writer mw_text_write;
mw_format_writer mw_json_write;
mw_format_writer mw_csv_write;
mw_format_writer mw_markdown_write;
mw_format_writer mw_html_write;
mw_format_writer mw_folded_write;
mw_format_writer mw_pprof_write;

/* How many of the objects to list, where the format's own choice is `most`. */
static inline size_t mw_format_listed(const json_t *objects, const struct mw_format_options *options,
                                      size_t most)
{
    return MIN(options->top ? options->top : most, json_array_size(objects));
}

/* The frame that stands for the object at the tip of its call path, as a new string. */
static inline char *mw_format_object_frame(const json_t *object)
{
    return g_strdup_printf("[%s] %s", mw_json_text(object, "kind"), mw_json_text(object, "name"));
}

#endif
