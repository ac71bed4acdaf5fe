#include "report/text.h"

#include <string.h>

#define PLACE_COLUMNS (MW_COLUMNS - MW_TEXT_INDENT - 6)
/* Lines below this share of an object's samples are noise. */
#define LEAST_SHARE 0.02

static char *fitted_place(const json_t *frame)
{
    g_autofree char *place = mw_json_place(frame);
    return mw_terminal_fit(place, PLACE_COLUMNS);
}

static void print_place(FILE *out, const char *label, const json_t *frame)
{
    g_autofree char *place = fitted_place(frame);
    mw_terminal_field(out, MW_TEXT_INDENT, label, "%s", place);
}

static void print_origin(FILE *out, const json_t *object)
{
    const json_t *site = json_object_get(object, "site");
    bool is_global = g_str_equal(mw_json_text(object, "kind"), "global");
    bool name_says_it = strstr(mw_json_text(object, "name"), mw_json_text(site, "function"));
    if (json_is_object(site) && (is_global || !name_says_it))
        print_place(out, is_global ? "  Declared" : "  Made in", site);
    if (mw_json_has(object, "via"))
        print_place(out, "  Called from", json_object_get(object, "via"));
}

static void print_lines(FILE *out, const char *label, const json_t *object, const char *key, size_t most)
{
    const json_t *lines = json_object_get(object, key);
    double samples = mw_json_number(object, "samples");
    for (size_t i = 0; i < MIN(json_array_size(lines), most); i++) {
        const json_t *line = json_array_get(lines, i);
        if (i && mw_json_number(line, "samples") < LEAST_SHARE * samples)
            continue;
        g_autofree char *place = fitted_place(line), *text = mw_facts_line(line, place);
        g_autofree char *share =
            g_strdup_printf("%-*s%4s ", MW_TEXT_INDENT, i ? "" : label,
                            mw_cell_share(mw_json_number(line, "samples"), samples).text);
        mw_terminal_field(out, MW_TEXT_INDENT + 5, share, "%s", text);
    }
}

void mw_text_advice(FILE *out, const json_t *object)
{
    json_auto_t *facts = mw_facts_of_advice(object);
    mw_text_facts(out, facts);
}

void mw_text_object(FILE *out, const json_t *run, const json_t *object, size_t lines)
{
    json_auto_t *memory = mw_facts_of_memory(object), *use = mw_facts_of_use(object);
    mw_text_facts(out, memory);
    print_origin(out, object);
    mw_text_facts(out, use);
    print_lines(out, "  First touch", object, "first_touch", lines);
    print_lines(out, "  Accessed at", object, "access_lines", lines);
    mw_terminal_matrix(out, run, json_object_get(object, "matrix"));
    mw_text_advice(out, object);
}
