#include "report/saved.h"

#include "cli/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REMEDY "give a recording's folder, or a file written by 'memwatch report --format json'"

static const char *foreign_kind(const char *start)
{
    if (g_str_has_prefix(start, "PERFILE"))
        return "is a perf.data file; convert it with 'memwatch import'";
    if (g_str_has_prefix(start, MW_FORMAT_MAGIC))
        return "is one file of a recording; give the recording's folder";
    if (g_str_has_prefix(start, "\xff\xfe") || g_str_has_prefix(start, "\xfe\xff"))
        return "is in UTF-16 or UTF-32; save it as UTF-8";
    return nullptr;
}

/* The file may be a pipe, so the bytes read to look at its start are handed on rather than read again. */
struct input {
    FILE *file;
    char start[sizeof(MW_FORMAT_MAGIC)];
    size_t from, to;
};

static size_t feed(void *buffer, size_t room, void *context)
{
    struct input *input = context;
    size_t bytes = MIN(room, input->to - input->from);
    memcpy(buffer, input->start + input->from, bytes);
    input->from += bytes;
    return bytes ? bytes : fread(buffer, 1, room, input->file);
}

static json_t *parse(const char *path, GError **error)
{
    struct input input = { .file = fopen(path, "re") };
    if (!input.file) {
        mw_fail(error, "cannot read %s: %s; " REMEDY, path, g_strerror(errno));
        return nullptr;
    }
    input.to = fread(input.start, 1, sizeof(input.start) - 1, input.file);
    input.from = g_str_has_prefix(input.start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const char *foreign = foreign_kind(input.start);
    json_error_t cause;
    json_t *document = foreign ? nullptr : json_load_callback(feed, &input, JSON_REJECT_DUPLICATES, &cause);
    fclose(input.file);
    if (foreign)
        mw_fail(error, "%s %s", path, foreign);
    else if (!document)
        mw_fail(error, "%s, line %d: not a JSON report (%s); " REMEDY, path, cause.line, cause.text);
    return document;
}

static bool is_count(const json_t *value, bool nullable)
{
    return json_is_integer(value) ? json_integer_value(value) >= 0 : nullable && json_is_null(value);
}

static bool check_object(const char *path, json_t *object, size_t index, GError **error)
{
    const char *id, *name, *kind;
    json_t *samples, *local, *remote;
    json_error_t cause;
    if (json_unpack_ex(object, &cause, 0, "{ss ss ss so so so}", "id", &id, "name", &name, "kind", &kind,
                       "samples", &samples, "local", &local, "remote", &remote) != 0)
        return mw_fail(error, "%s, object %zu: %s; write the report again", path, index + 1, cause.text);
    return (is_count(samples, false) && is_count(local, true) && is_count(remote, true)) ||
           mw_fail(error, "%s, object %zu: samples, local or remote is not a count; write the report again",
                   path, index + 1);
}

static bool check_shape(const char *path, json_t *document, GError **error)
{
    const char *source, *placement;
    json_int_t schema, nodes, samples;
    json_t *objects;
    json_error_t cause;
    if (json_unpack(document, "{sI}", "schema", &schema) != 0)
        return mw_fail(error, "%s is not a memwatch report, having no whole number for \"schema\"; " REMEDY,
                       path);
    if (schema != MW_SCHEMA)
        return mw_fail(error, "%s has schema %lld, and this memwatch reads %d; use the version that wrote it",
                       path, schema, MW_SCHEMA);
    if (json_unpack_ex(document, &cause, 0, "{s{ss ss sI sI} so}", "run", "source", &source, "placement",
                       &placement, "nodes", &nodes, "samples", &samples, "objects", &objects) != 0)
        return mw_fail(error, "%s: %s; write the report again", path, cause.text);
    if (!json_is_array(objects) || nodes < 0 || nodes > MW_MAX_NODES || samples < 0)
        return mw_fail(
            error, "%s: objects, run.nodes or run.samples has an impossible value; write the report again",
            path);
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (!check_object(path, json_array_get(objects, i), i, error))
            return false;
    return true;
}

static bool check_options(const char *path, const json_t *run, const struct mw_profile_options *options,
                          GError **error)
{
    if (options->nodes && options->nodes != mw_json_number(run, "nodes"))
        return mw_fail(
            error, "%s was saved for %.0f nodes, not %u; save it again from its recording with --nodes %u",
            path, mw_json_number(run, "nodes"), options->nodes, options->nodes);
    const json_t *selection = json_object_get(run, "selection");
    bool same =
        (!options->from_ns ||
         ABS(mw_json_number(selection, "from_s") - (double)options->from_ns / 1e9) < 1e-6) &&
        (!options->to_ns || ABS(mw_json_number(selection, "to_s") - (double)options->to_ns / 1e9) < 1e-6) &&
        (!options->phase || g_str_equal(mw_json_text(selection, "phase"), options->phase)) &&
        (!options->pid || mw_json_number(selection, "pid") == (double)options->pid) &&
        (!options->rank_plus_1 || (mw_json_has(selection, "rank") &&
                                   mw_json_number(selection, "rank") + 1 == (double)options->rank_plus_1));
    return same || mw_fail(error,
                           "%s was saved for another part of the run; save it again from its recording with "
                           "the same --from, --to, --phase, --pid and --rank",
                           path);
}

/* Keys, and the values that are memwatch's own words, may be in any letter case. Jansson bounds the depth. */
static void normalise(json_t *value, const char *its_key)
{
    static const char *const words[] = { "source", "placement", "kind",   "id",
                                         "cause",  "pattern",   "action", nullptr };
    const char *key;
    size_t index;
    json_t *member;
    void *next;
    if (json_is_string(value)) {
        g_autofree char *text = mw_printable(json_string_value(value), -1);
        g_autofree char *word = g_strv_contains(words, its_key) ? g_ascii_strdown(text, -1) : nullptr;
        json_string_set_nocheck(value, word ? word : text);
    }
    json_object_foreach_safe (value, next, key, member) {
        g_autofree char *lower = strpbrk(key, G_CSET_A_2_Z) ? g_ascii_strdown(key, -1) : nullptr;
        normalise(member, lower ? lower : key);
        if (lower) {
            json_object_set_nocheck(value, lower, member);
            json_object_del(value, key);
        }
    }
    json_array_foreach (value, index, member)
        normalise(member, "");
}

json_t *mw_saved_load(const char *path, const struct mw_profile_options *options, GError **error)
{
    json_auto_t *document = parse(path, error);
    normalise(document, "");
    if (!document || !check_shape(path, document, error) ||
        !check_options(path, json_object_get(document, "run"), options, error))
        return nullptr;
    return json_incref(document);
}
