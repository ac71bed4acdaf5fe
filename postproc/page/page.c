/* Users' text enters the page only as JSON, and the script makes only text nodes of it. */
#include "page/page.h"

static const unsigned char style[] = {
#embed "page.css" suffix(, 0)
};

/* The scripts share one scope, and main.js runs last. */
static const unsigned char script[] = {
#embed "elements.js" suffix(, )
#embed "figures.js" suffix(, )
#embed "charts.js" suffix(, )
#embed "source.js" suffix(, )
#embed "browser.js" suffix(, )
#embed "report.js" suffix(, )
#embed "verdict.js" suffix(, )
#embed "main.js" suffix(, 0)
};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>memwatch</title>\n";

/* In JSON a "<" stands only inside strings, and without one nothing can end the script element. */
static int put_embedded(const char *bytes, size_t count, void *out)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(bytes[i], out);
    }
    return ferror_unlocked(out) ? -1 : 0;
}

void mw_page_write(const json_t *data, FILE *out)
{
    fprintf(out,
            "%s<style>\n%s</style>\n</head>\n<body>\n"
            "<noscript>This page needs JavaScript. Where that is blocked, use --format markdown.</noscript>\n"
            "<script type=\"application/json\" id=\"data\">",
            head, style);
    json_dump_callback(data, put_embedded, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fprintf(out, "</script>\n<script>\n'use strict';\n%s</script>\n</body>\n</html>\n", script);
}
