#include "report/document.h"

#include "cli/message.h"
#include "report/emitter.h"
#include "report/saved.h"

/* Objects that were never sampled are listed, largest first, up to this many. */
#define MAX_IDLE_OBJECTS 2000

json_t *mw_document_new(const struct mw_profile *profile, const struct mw_object *focus)
{
    struct mw_emitter emitter;
    mw_emitter_init(&emitter, profile);
    json_t *objects = json_array();
    unsigned idle = 0;
    for (guint i = 0; i < profile->objects->len; i++) {
        const struct mw_object *object = profile->objects->pdata[i];
        bool wanted = !profile->options.most_objects || i < profile->options.most_objects;
        if (object == focus ||
            (wanted && (object->count || (object->allocations && idle++ < MAX_IDLE_OBJECTS))))
            json_array_append_new(
                objects, mw_emit_object(&emitter, object, object == focus || i < MW_DETAILED_OBJECTS));
        mw_progress("summing up", (double)i / profile->objects->len);
    }
    json_t *document = json_pack("{si ss so so}", "schema", MW_SCHEMA, "version", MW_VERSION, "run",
                                 mw_emit_run(&emitter), "objects", objects);
    mw_emitter_clear(&emitter);
    return document;
}

json_t *mw_document_load(const char *path, const struct mw_profile_options *options, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return mw_saved_load(path, options, error);
    struct mw_profile *profile = mw_profile_open(path, options, error);
    json_t *document = profile ? mw_document_new(profile, nullptr) : nullptr;
    mw_profile_close(profile);
    return document;
}

const char *mw_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double mw_json_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool mw_json_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

bool mw_json_saw_accesses(const json_t *run)
{
    return mw_json_number(run, "addressed") > 0;
}

double mw_json_placed(const json_t *counts)
{
    return mw_json_number(counts, "local") + mw_json_number(counts, "remote") +
           mw_json_number(counts, "tier");
}

char *mw_json_place(const json_t *frame)
{
    const char *function = mw_json_text(frame, "function"), *module = mw_json_text(frame, "module");
    if (mw_json_has(frame, "line"))
        return g_strdup_printf("%s (%s:%.0f)", function, mw_json_text(frame, "file"),
                               mw_json_number(frame, "line"));
    if (*module && !g_str_has_prefix(function, module))
        return g_strdup_printf("%s (%s)", function, module);
    return g_strdup(*function ? function : "an unknown line");
}
