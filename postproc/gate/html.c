/* A verdict as one page: the findings, then before and after for a diff, or the report for a check. */
#include "gate/view.h"
#include "page/page.h"
#include "report/facts.h"

static json_t *finding_list(const json_t *findings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_copy(json_array_get(findings, i)), *facts = json_array();
        const json_t *lines = json_object_get(finding, "lines");
        for (const struct mw_line_label *line = mw_line_labels; lines && line->key; line++)
            mw_facts_add(facts, line->label, "%s", mw_view_line(lines, line));
        json_object_set_new(finding, "lines", facts);
        json_array_append_new(list, finding);
    }
    return list;
}

static json_t *table(const json_t *verdict)
{
    unsigned left_out;
    g_autoptr(GPtrArray) rows = mw_view_table(verdict, G_MAXUINT, &left_out);
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        json_t *cells = json_array();
        for (char **cell = rows->pdata[i]; *cell; cell++)
            json_array_append_new(cells, json_string(*cell));
        json_array_append_new(list, cells);
    }
    return list;
}

/* The objects of one side's report that the diff judged. */
static json_t *judged_objects(const json_t *verdict, const char *key, const json_t *report)
{
    const json_t *entries = mw_view_entries(verdict), *objects = json_object_get(report, "objects");
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(entries); i++)
        g_hash_table_add(ids, (char *)mw_json_text(json_object_get(json_array_get(entries, i), key), "id"));
    json_t *judged = json_array();
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (g_hash_table_contains(ids, mw_json_text(json_array_get(objects, i), "id")))
            json_array_append(judged, json_array_get(objects, i));
    return judged;
}

static json_t *side(const json_t *verdict, const char *key, struct mw_source_text *sources)
{
    const json_t *reports = json_object_get(verdict, "reports"), *report = json_object_get(reports, key);
    if (!report)
        return nullptr;
    json_auto_t *objects = mw_json_has(reports, "base") ? judged_objects(verdict, key, report)
                                                        : mw_page_first_objects(report, MW_PAGE_OBJECTS);
    json_t *json = mw_page_report(report, objects, sources);
    g_autofree char *origin = mw_view_side(verdict, key);
    json_object_set_new(json, "origin", json_string(origin));
    return json;
}

void mw_verdict_write_html(const json_t *verdict, FILE *out)
{
    struct mw_source_text *sources = mw_source_text_new(nullptr);
    json_t *shown = json_copy((json_t *)verdict);
    json_object_del(shown, "reports");
    json_object_set_new(shown, "findings", finding_list(json_object_get(verdict, "findings")));
    json_object_set_new(shown, "table", table(verdict));
    /* The files on disk are the new side's: the base's line numbers would pick the wrong text. */
    json_auto_t *data = json_pack("{so so* so}", "verdict", shown, "base", side(verdict, "base", nullptr),
                                  "report", side(verdict, "new", sources));
    mw_page_write(data, out);
    mw_source_text_free(sources);
}
