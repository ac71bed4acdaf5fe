/* The report as one page that works offline. */
#include "page/page.h"
#include "report/format.h"

void mw_html_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    struct mw_source_text *sources = mw_source_text_new(options->root);
    json_auto_t *objects = mw_page_first_objects(document, options->top ? options->top : MW_PAGE_OBJECTS);
    json_auto_t *data = json_pack("{so}", "report", mw_page_report(document, objects, sources));
    mw_page_write(data, out);
    mw_source_text_free(sources);
}
