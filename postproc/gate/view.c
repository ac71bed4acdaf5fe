#include "gate/view.h"

#include "report/terminal.h"

#include <math.h>

const struct mw_line_label mw_line_labels[] = {
    { "allocation", "allocated at" },
    { "first_touch", "first touch" },
    { "hottest_access", "hottest access" },
    { nullptr, nullptr },
};

const char *mw_view_line(const json_t *lines, const struct mw_line_label *line)
{
    return mw_json_has(lines, line->key) ? mw_json_text(lines, line->key) : "not known";
}

const char *mw_view_label(const json_t *finding)
{
    const char *outcome = mw_json_text(finding, "outcome");
    return g_str_equal(outcome, "worse") ? "Worse" : g_str_equal(outcome, "better") ? "Better" : "Unsure";
}

char *mw_view_side(const json_t *verdict, const char *key)
{
    const json_t *side = json_object_get(verdict, key);
    if (!side)
        return nullptr;
    double runs = mw_json_number(side, "runs"), nodes = mw_json_number(side, "nodes");
    const char *placement = mw_json_text(side, "placement");
    g_autofree char *where = g_str_equal(placement, "unknown")
                                 ? g_strdup("placement unknown")
                                 : g_strdup_printf("%.0f %s node%s", nodes, placement, nodes == 1 ? "" : "s");
    return g_strdup_printf("%s: %s %s samples from %.0f run%s, %s", mw_json_text(side, "name"),
                           mw_cell_count(mw_json_number(side, "samples")).text, mw_json_text(side, "source"),
                           runs, runs == 1 ? "" : "s", where);
}

static bool is_diff(const json_t *verdict)
{
    return g_str_equal(mw_json_text(verdict, "kind"), "diff");
}

const json_t *mw_view_entries(const json_t *verdict)
{
    return json_object_get(verdict, is_diff(verdict) ? "objects" : "limits");
}

static struct mw_cell figure(const json_t *holder, const char *key, bool is_share)
{
    if (!mw_json_has(holder, key))
        return (struct mw_cell){ "-" };
    return is_share ? mw_cell_share(mw_json_number(holder, key), 1)
                    : mw_cell_count(mw_json_number(holder, key));
}

static char *before_and_after(const json_t *entry, const char *key, bool is_share)
{
    const json_t *base = json_object_get(entry, "base"), *new = json_object_get(entry, "new");
    if (is_share)
        return g_strdup_printf("%s to %s", figure(json_object_get(base, key), "value", true).text,
                               figure(json_object_get(new, key), "value", true).text);
    return g_strdup_printf("%s to %s", figure(base, key, false).text, figure(new, key, false).text);
}

static char *points(const json_t *interval)
{
    if (!json_is_object(interval))
        return g_strdup("-");
    return g_strdup_printf("%+.0f..%+.0f", floor(100 * mw_json_number(interval, "low")),
                           ceil(100 * mw_json_number(interval, "high")));
}

static char *ratios(const json_t *interval)
{
    if (!json_is_object(interval))
        return g_strdup("-");
    double low = mw_json_number(interval, "low"), high = mw_json_number(interval, "high");
    return g_strdup_printf("%.*f..%.*f", low < 9.95, low, high < 9.95, high);
}

static char *marked_name(const json_t *entry)
{
    const char *name = mw_json_text(entry, "name"), *match = mw_json_text(entry, "match");
    return g_str_equal(match, "same") ? g_strdup(name) : g_strdup_printf("%s [%s]", name, match);
}

static char **new_row(char **cells, size_t count)
{
    return g_memdup2(cells, count * sizeof(*cells));
}

static char **diff_row(const json_t *entry)
{
    char *cells[] = { marked_name(entry),
                      before_and_after(entry, "remote", false),
                      ratios(json_object_get(entry, "remote_ratio")),
                      before_and_after(entry, "remote_share", true),
                      points(json_object_get(entry, "remote_share_change")),
                      nullptr };
    return new_row(cells, G_N_ELEMENTS(cells));
}

static char **check_row(const json_t *entry)
{
    bool is_share = json_is_true(json_object_get(entry, "is_share"));
    const json_t *found = json_object_get(entry, "found");
    char *cells[] = { g_strdup(mw_json_text(entry, "name")),
                      g_strdup(mw_json_text(entry, "key")),
                      g_strdup(figure(entry, "limit", is_share).text),
                      g_strdup(figure(found, "value", is_share).text),
                      g_strdup_printf("%s..%s", figure(found, "low", is_share).text,
                                      figure(found, "high", is_share).text),
                      nullptr };
    return new_row(cells, G_N_ELEMENTS(cells));
}

GPtrArray *mw_view_table(const json_t *verdict, unsigned most, unsigned *left_out)
{
    static char *diff_headings[] = { "Object", "Remote", "Ratio", "Share", "Points", nullptr };
    static char *check_headings[] = { "Object", "Key", "Limit", "Found", "Interval", nullptr };
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const json_t *entries = mw_view_entries(verdict);
    g_ptr_array_add(rows, g_strdupv(is_diff(verdict) ? diff_headings : check_headings));
    *left_out = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (i >= most && g_str_equal(mw_json_text(entry, "outcome"), "same"))
            ++*left_out;
        else
            g_ptr_array_add(rows, is_diff(verdict) ? diff_row(entry) : check_row(entry));
    }
    if (is_diff(verdict))
        g_ptr_array_add(rows, diff_row(json_object_get(verdict, "run")));
    return rows;
}
