/* Turns a report into the page's data: sentences and source lines are added, and each frame is kept once. */
#include "page/page.h"
#include "report/facts.h"

#define CONTEXT_LINES 3

struct gathering {
    json_t *frames;  /* the distinct frames */
    json_t *indexes; /* into `frames`, by place and path */
    json_t *texts;   /* by path, then by line number */
    struct mw_source_text *sources;
};

static void gather_source(struct gathering *gathering, const json_t *frame)
{
    const char *path = mw_json_text(frame, "path");
    json_int_t line = json_integer_value(json_object_get(frame, "line"));
    if (!gathering->sources || !*path || line < 1 || line > G_MAXINT)
        return;
    if (!json_object_get(gathering->texts, path))
        json_object_set_new(gathering->texts, path, json_object());
    json_t *lines = json_object_get(gathering->texts, path);
    for (json_int_t at = MAX(1, line - CONTEXT_LINES); at <= line + CONTEXT_LINES; at++) {
        g_autofree char *key = g_strdup_printf("%" JSON_INTEGER_FORMAT, at);
        g_autofree char *text = mw_source_text_line(gathering->sources, path, (unsigned)at);
        if (text)
            json_object_set_new(lines, key, json_string(text));
    }
}

/* A new reference to the frame's index, or nullptr if it is no frame. */
static json_t *frame_index(struct gathering *gathering, const json_t *frame)
{
    if (!mw_json_has(frame, "function"))
        return nullptr;
    g_autofree char *place = mw_json_place(frame);
    g_autofree char *key = g_strjoin("\n", place, mw_json_text(frame, "path"), nullptr);
    if (!json_object_get(gathering->indexes, key)) {
        json_object_set_new(gathering->indexes, key,
                            json_integer((json_int_t)json_array_size(gathering->frames)));
        json_array_append_new(gathering->frames, json_pack("{ss sO* sO*}", "place", place, "path",
                                                           json_object_get(frame, "path"), "line",
                                                           json_object_get(frame, "line")));
    }
    return json_incref(json_object_get(gathering->indexes, key));
}

static json_t *shown_frame(struct gathering *gathering, const json_t *frame)
{
    gather_source(gathering, frame);
    return frame_index(gathering, frame);
}

static json_t *call_path(struct gathering *gathering, const json_t *stack)
{
    json_t *indexes = json_array();
    for (size_t i = 0; i < json_array_size(stack); i++)
        json_array_append_new(indexes, frame_index(gathering, json_array_get(stack, i)));
    return indexes;
}

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (mw_json_has(from, *keys))
            json_object_set(to, *keys, json_object_get(from, *keys));
}

static json_t *line_list(struct gathering *gathering, const json_t *lines)
{
    static const char *const kept[] = { "samples", "local", "remote", "tier", nullptr };
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        g_autofree char *place = mw_json_place(line), *text = mw_facts_line(line, place);
        json_t *entry = json_pack("{ss so*}", "text", text, "frame", shown_frame(gathering, line));
        copy_members(entry, line, kept);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *object_entry(struct gathering *gathering, const json_t *object)
{
    static const char *const kept[] = { "id",          "name",     "kind",    "variable",     "bytes",
                                        "samples",     "local",    "remote",  "tier",         "matrix",
                                        "map",         "timeline", "threads", "thread_count", "largest_block",
                                        "allocations", nullptr };
    const json_t *advice = json_object_get(object, "advice");
    json_auto_t *use = mw_facts_of_use(object);
    json_t *facts = mw_facts_of_memory(object);
    if (mw_json_number(object, "samples") > 0)
        json_array_extend(facts, use);
    json_t *entry = json_pack("{so so ss so* so* so* so so so}", "facts", facts, "advice",
                              mw_facts_of_advice(object), "action", mw_json_text(advice, "action"), "site",
                              shown_frame(gathering, json_object_get(object, "site")), "via",
                              frame_index(gathering, json_object_get(object, "via")), "change",
                              shown_frame(gathering, json_object_get(advice, "change")), "stack",
                              call_path(gathering, json_object_get(object, "stack")), "first_touch",
                              line_list(gathering, json_object_get(object, "first_touch")), "access_lines",
                              line_list(gathering, json_object_get(object, "access_lines")));
    copy_members(entry, object, kept);
    return entry;
}

json_t *mw_page_report(const json_t *document, const json_t *objects, struct mw_source_text *sources)
{
    static const char *const kept[] = { "program",      "samples",      "addressed", "verdict",
                                        "matrix",       "topology",     "placement", "sampled_objects",
                                        "idle_objects", "process_list", nullptr };
    const json_t *run = json_object_get(document, "run");
    json_auto_t *indexes = json_object();
    struct gathering gathering = { json_array(), indexes, json_object(), sources };
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(objects); i++)
        json_array_append_new(entries, object_entry(&gathering, json_array_get(objects, i)));
    json_t *report =
        json_pack("{so so so so so}", "trust", mw_facts_of_run(run), "traffic", mw_facts_of_traffic(run),
                  "objects", entries, "frames", gathering.frames, "sources", gathering.texts);
    copy_members(report, run, kept);
    return report;
}

json_t *mw_page_first_objects(const json_t *document, size_t count)
{
    const json_t *objects = json_object_get(document, "objects");
    json_t *first = json_array();
    for (size_t i = 0; i < MIN(count, json_array_size(objects)); i++)
        json_array_append(first, json_array_get(objects, i));
    return first;
}
