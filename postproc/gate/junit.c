/* A verdict as JUnit XML. A regression is a failure, too little data an error, and an idle rule is skipped.
 */
#include "gate/view.h"

struct suite {
    GString *cases;
    const char *kind;
    unsigned tests, failures, errors, skipped;
};

G_GNUC_PRINTF(2, 3) static void append(GString *xml, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(xml, text);
    /* Valid in UTF-8, but not in XML. */
    g_string_replace(xml, "\xef\xbf\xbe", "?", 0);
    g_string_replace(xml, "\xef\xbf\xbf", "?", 0);
}

/* `element` is failure, error, skipped or system-out; nullptr for a plain pass. */
static void add_case(struct suite *suite, const char *name, const char *measure, const char *element,
                     const char *message, const char *details)
{
    g_autoptr(GString) xml = g_string_new(nullptr);
    append(xml, "    <testcase classname=\"memwatch.%s\" name=\"%s: %s\"", suite->kind, name, measure);
    if (element)
        append(xml, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", element, message, details,
               element);
    else
        append(xml, "/>\n");
    g_string_append(suite->cases, xml->str);
    suite->tests++;
}

static void add_finding(struct suite *suite, const json_t *finding)
{
    const char *outcome = mw_json_text(finding, "outcome"), *message = mw_json_text(finding, "message");
    bool failed = g_str_equal(outcome, "worse"), unsure = g_str_equal(outcome, "unsure");
    g_autoptr(GString) details = g_string_new(message);
    const json_t *lines = json_object_get(finding, "lines");
    for (const struct mw_line_label *line = mw_line_labels; lines && line->key; line++)
        g_string_append_printf(details, "\n%s: %s", line->label, mw_view_line(lines, line));
    add_case(suite, mw_json_text(finding, "subject"), mw_json_text(finding, "measure"),
             failed   ? "failure"
             : unsure ? "error"
                      : nullptr,
             message, details->str);
    suite->failures += failed;
    suite->errors += unsure;
}

void mw_verdict_write_junit(const json_t *verdict, FILE *out)
{
    g_autoptr(GString) cases = g_string_new(nullptr);
    struct suite suite = { .cases = cases, .kind = mw_json_text(verdict, "kind") };
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(verdict, "findings"), index, entry)
        add_finding(&suite, entry);
    json_array_foreach (mw_view_entries(verdict), index, entry)
        if (g_str_equal(mw_json_text(entry, "outcome"), "same"))
            add_case(&suite, mw_json_text(entry, "name"),
                     mw_json_has(entry, "key") ? mw_json_text(entry, "key") : "no worse", nullptr, nullptr,
                     nullptr);
    json_array_foreach (json_object_get(verdict, "unmatched"), index, entry) {
        add_case(&suite, mw_json_text(entry, "rule"), "rule", "skipped", "it matches nothing", "");
        suite.skipped++;
    }
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"memwatch %s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n"
            "%s  </testsuite>\n</testsuites>\n",
            suite.kind, suite.tests, suite.failures, suite.errors, suite.skipped, cases->str);
}
