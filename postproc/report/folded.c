/* Folded stacks for flame graphs: "caller;...;allocator;[object];remote 120". Widths are samples. */
#include "report/format.h"

/* The format has no escape for its separator. */
static void append_frame(GString *stack, const char *name)
{
    for (const char *at = *name ? name : "?"; *at; at++)
        g_string_append_c(stack, *at == ';' ? ':' : *at);
    g_string_append_c(stack, ';');
}

static void put_object(FILE *out, const json_t *object)
{
    static const char *const localities[] = { "local", "remote", "tier" };
    const json_t *frames = json_object_get(object, "stack");
    g_autoptr(GString) stack = g_string_new(nullptr);
    g_autofree char *name = mw_format_object_frame(object);
    for (size_t i = json_array_size(frames); i-- > 0;)
        append_frame(stack, mw_json_text(json_array_get(frames, i), "function"));
    append_frame(stack, name);
    for (size_t i = 0; i < G_N_ELEMENTS(localities); i++)
        if (mw_json_number(object, localities[i]) > 0)
            fprintf(out, "%s%s %.0f\n", stack->str, localities[i], mw_json_number(object, localities[i]));
    double unknown = mw_json_number(object, "samples") - mw_json_placed(object);
    if (unknown > 0)
        fprintf(out, "%sunknown %.0f\n", stack->str, unknown);
}

void mw_folded_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    const json_t *objects = json_object_get(document, "objects");
    for (size_t i = 0; i < mw_format_listed(objects, options, SIZE_MAX); i++)
        put_object(out, json_array_get(objects, i));
}
