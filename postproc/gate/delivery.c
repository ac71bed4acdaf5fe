#include "gate/delivery.h"

#include "cli/formats.h"
#include "cli/output.h"
#include "gate/verdict.h"
#include "gate/view.h"

static void write_json(const json_t *verdict, FILE *out)
{
    json_auto_t *own = json_copy((json_t *)verdict);
    json_object_del(own, "reports");
    json_dumpf(own, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
}

static const struct format {
    struct mw_format_name name;
    mw_verdict_writer *write;
} formats[] = {
    { { "text", ".txt" }, mw_verdict_write_text },        { { "json", ".json" }, write_json },
    { { "markdown", ".md" }, mw_verdict_write_markdown }, { { "junit", ".xml" }, mw_verdict_write_junit },
    { { "html", ".html" }, mw_verdict_write_html },
};

static bool write_to(const char *path, const char *format_name, const json_t *verdict, GError **error)
{
    const struct format *format = mw_format_find(MW_FORMAT_TABLE(formats), format_name, path, error);
    FILE *out = format ? mw_output_open(path, error) : nullptr;
    if (!out)
        return false;
    format->write(verdict, out);
    return mw_output_close(out, path, error);
}

int mw_deliver(const struct mw_delivery *delivery, const json_t *verdict, GError **error)
{
    char *standard_output[] = { "-", nullptr };
    for (char **path = delivery->paths ? delivery->paths : standard_output; *path; path++)
        if (!write_to(*path, delivery->format, verdict, error))
            return MW_EXIT_ERROR;
    return mw_verdict_status(verdict);
}

void mw_delivery_clear(struct mw_delivery *delivery)
{
    g_free(delivery->format);
    g_strfreev(delivery->paths);
}
