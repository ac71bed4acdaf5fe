/* memwatch show: one object in depth. */
#include "cli/selection.h"
#include "report/text_depth.h"

#include <string.h>

#define LEAST_ID_DIGITS 4
#define MOST_LISTED 5

extern const struct mw_command mw_command_show;

struct candidate {
    const char *id, *name, *variable;
    bool is_sampled;
};

/* Higher is better; 0 is no match. */
static int closeness(const struct candidate *candidate, const char *wanted)
{
    if (!g_ascii_strcasecmp(candidate->id, wanted) || g_str_equal(candidate->name, wanted))
        return 3;
    if (!g_strcmp0(candidate->variable, wanted) ||
        (strlen(wanted) >= LEAST_ID_DIGITS && !g_ascii_strncasecmp(candidate->id, wanted, strlen(wanted))))
        return 2;
    return *wanted && strstr(candidate->name, wanted);
}

/* Sets *index to the one object that a rank, id or name stands for. Those with samples go before the rest. */
static bool choose(const GArray *candidates, const char *wanted, size_t *index, GError **error)
{
    uint64_t rank;
    if (g_ascii_string_to_unsigned(wanted, 10, 1, MAX(candidates->len, 1), &rank, nullptr) &&
        candidates->len) {
        *index = rank - 1;
        return true;
    }
    bool is_rank = strlen(wanted) < LEAST_ID_DIGITS && !wanted[strspn(wanted, "0123456789")];
    g_autoptr(GString) list = g_string_new(nullptr);
    unsigned count = 0;
    int best = 1;
    for (guint i = 0; i < candidates->len && !is_rank; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        int score = closeness(candidate, wanted);
        score = score ? 2 * score + candidate->is_sampled : 0;
        if (score > best) {
            best = score;
            count = 0;
            *index = i;
            g_string_truncate(list, 0);
        }
        if (score == best && count++ < MOST_LISTED)
            g_string_append_printf(list, "%s%u for %s", list->len ? ", " : "", i + 1, candidate->name);
    }
    if (count > 1)
        return mw_fail(error, "'%s' fits %u objects; give a rank: %s", wanted, count, list->str);
    return count ||
           mw_fail(error, "there is no object '%s'; give a rank, id or name from 'memwatch report'", wanted);
}

static json_t *load_recording(const char *dir, const struct mw_profile_options *options, const char *wanted,
                              size_t *index, GError **error)
{
    struct mw_profile *profile = mw_profile_open(dir, options, error);
    if (!profile)
        return nullptr;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (guint i = 0; i < profile->objects->len; i++) {
        const struct mw_object *object = profile->objects->pdata[i];
        struct candidate candidate = { object->id, object->name,
                                       object->site ? object->site->variable : nullptr, object->count };
        g_array_append_val(candidates, candidate);
    }
    /* The document then ends with the chosen object. */
    profile->options.most_objects = 1;
    json_t *document = choose(candidates, wanted, index, error)
                           ? mw_document_new(profile, profile->objects->pdata[*index])
                           : nullptr;
    mw_profile_close(profile);
    return document;
}

static bool choose_saved(const json_t *objects, const char *wanted, size_t *index, GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        struct candidate candidate = { mw_json_text(object, "id"), mw_json_text(object, "name"),
                                       json_string_value(json_object_get(object, "variable")),
                                       mw_json_number(object, "samples") > 0 };
        g_array_append_val(candidates, candidate);
    }
    return choose(candidates, wanted, index, error);
}

static int run(char **argv, GError **error)
{
    struct mw_profile_options options;
    g_auto(GStrv) operands = mw_selection_parse(&mw_command_show, argv, nullptr, &options, error);
    if (!operands)
        return MW_EXIT_ERROR;
    const char *wanted = g_strstrip(operands[1]);
    bool is_saved =
        g_file_test(operands[0], G_FILE_TEST_EXISTS) && !g_file_test(operands[0], G_FILE_TEST_IS_DIR);
    size_t index = 0;
    json_auto_t *document = is_saved ? mw_document_load(operands[0], &options, error)
                                     : load_recording(operands[0], &options, wanted, &index, error);
    const json_t *objects = json_object_get(document, "objects");
    if (!document || (is_saved && !choose_saved(objects, wanted, &index, error)))
        return MW_EXIT_ERROR;
    const json_t *object = json_array_get(objects, is_saved ? index : json_array_size(objects) - 1);
    struct mw_source_text *sources = mw_source_text_new(options.root);
    printf("%zu. %s\n", index + 1, mw_json_text(object, "name"));
    mw_text_depth(stdout, json_object_get(document, "run"), object, sources);
    mw_source_text_free(sources);
    return 0;
}

const struct mw_command mw_command_show = {
    .name = "show",
    .operands = "DIR OBJECT",
    .summary = "Show one object in depth, with its source lines",
    .examples = "  memwatch show run1 1\n"
                "  memwatch show run1 mesh.c:41 --nodes 4\n\n"
                "OBJECT is a rank in the report, an id, a variable, or part of a name.\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
