/*
 * A wrapper is recognised by its name or by how it is used. The latter depends on which paths the run took,
 * which is why wrappers affect names and never ids.
 */
#include "analysis/naming.h"

#include <string.h>

/* Nameless frames of a stripped library that may lie between malloc and the wrapper that it exports. */
#define MAX_HIDDEN_FRAMES 3

/* How a function appears on the paths. */
struct usage {
    const struct mw_frame *line, *caller;
    bool several_lines, several_callers;
    bool has_wrapper_name, ends_in_alloc;
};

struct namer {
    GHashTable *usages; /* by function */
    GRegex *wrapper_names;
    GPtrArray *own; /* scratch: one path's frames of the highest origin */
};

enum mw_origin mw_path_origin(const GPtrArray *stack)
{
    enum mw_origin origin = MW_ORIGIN_RUNTIME;
    for (guint i = 0; i < stack->len; i++)
        origin = MAX(origin, ((const struct mw_frame *)stack->pdata[i])->origin);
    return origin;
}

static GPtrArray *own_frames(struct namer *namer, const struct mw_object *object)
{
    enum mw_origin origin = mw_path_origin(object->stack);
    g_ptr_array_set_size(namer->own, 0);
    for (guint i = 0; i < object->stack->len; i++) {
        struct mw_frame *frame = object->stack->pdata[i];
        if (frame->origin == origin)
            g_ptr_array_add(namer->own, frame);
        if (frame->outlined && namer->own->len)
            break;
    }
    return namer->own;
}

static void note_usage(struct namer *namer, const struct mw_frame *frame, const struct mw_frame *caller)
{
    struct usage *usage = g_hash_table_lookup(namer->usages, frame->function);
    if (!usage) {
        usage = g_new0(struct usage, 1);
        usage->line = frame;
        usage->has_wrapper_name =
            frame->plain && g_regex_match(namer->wrapper_names, frame->plain, 0, nullptr);
        usage->ends_in_alloc = frame->plain && (g_str_has_suffix(frame->plain, "alloc") ||
                                                g_str_has_suffix(frame->plain, "Alloc"));
        g_hash_table_insert(namer->usages, (char *)frame->function, usage);
    }
    usage->several_lines |= !mw_frame_same_call(usage->line, frame);
    if (!caller || caller->function == frame->function)
        return;
    usage->caller = usage->caller ? usage->caller : caller;
    usage->several_callers |= !mw_frame_same_call(usage->caller, caller);
}

static bool is_wrapper(const struct namer *namer, const struct mw_frame *frame, bool is_innermost)
{
    const struct usage *usage = g_hash_table_lookup(namer->usages, frame->function);
    if (usage->has_wrapper_name)
        return true;
    if (!usage->several_callers || frame->returns == MW_RETURNS_OTHER)
        return false;
    return frame->returns == MW_RETURNS_RAW_MEMORY || usage->ends_in_alloc ||
           (is_innermost && !usage->several_lines);
}

static const struct mw_frame *choose_site(struct namer *namer, const struct mw_object *object)
{
    GPtrArray *own = own_frames(namer, object);
    guint chosen = 0;
    bool skipped_by_use = false;
    for (guint i = 0; i + 1 < own->len && i <= chosen + MAX_HIDDEN_FRAMES; i++) {
        const struct mw_frame *frame = own->pdata[i];
        if (is_wrapper(namer, frame, i == chosen && !skipped_by_use)) {
            const struct usage *usage = g_hash_table_lookup(namer->usages, frame->function);
            skipped_by_use |= !usage->has_wrapper_name && frame->returns != MW_RETURNS_RAW_MEMORY;
            chosen = i + 1;
        } else if (frame->plain && frame->returns != MW_RETURNS_RAW_MEMORY) {
            break;
        }
    }
    return own->len ? own->pdata[chosen] : nullptr;
}

/* A site in a stripped module says little by itself, so the closest caller with a name is added. */
static char *site_label(const struct mw_object *object)
{
    guint at = 0;
    g_ptr_array_find(object->stack, object->site, &at);
    for (; !object->site->plain && at < object->stack->len; at++) {
        const struct mw_frame *caller = object->stack->pdata[at];
        if (caller->plain && caller->origin == object->site->origin)
            return g_strdup_printf("%s under %s", object->site->function, caller->function);
    }
    return mw_frame_label(object->site);
}

static char *name_of(const struct mw_object *object)
{
    const struct mw_site *site = object->sites->pdata[0];
    g_autofree char *label = object->site ? site_label(object) : nullptr;
    if (site->text && (site->flags & MW_SITE_NAMED))
        return g_strdup(site->text);
    if (site->kind == MW_SITE_STACK && !object->site)
        return g_strdup("main thread's stack");
    if (site->kind == MW_SITE_STACK)
        return g_strconcat(object->site->plain ? "stack of " : "stack of a thread from ",
                           object->site->function, nullptr);
    if (site->kind == MW_SITE_TLS)
        return g_strdup("thread-local storage");
    if (site->kind == MW_SITE_ALLOCATOR)
        return g_strdup("the allocator's own data");
    if (object->file && (site->kind == MW_SITE_FILE || !label))
        return g_path_get_basename(object->file);
    if (label && object->earlier_in_statement)
        return g_strdup_printf("%s #%u", label, object->earlier_in_statement + 1);
    return label ? g_steal_pointer(&label) : g_strdup_printf("%s memory without a call path", object->kind);
}

void mw_name_objects(GPtrArray *objects, struct mw_symbols *symbols)
{
    g_autoptr(GHashTable) usages = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GRegex) wrapper_names = g_regex_new("(m|c|re)alloc(?!at)|memalign|strn?dup|^[px]alloc0?$|^"
                                                  "allocate$|aligned_?alloc|^g_(slice_alloc|memdup)",
                                                  G_REGEX_CASELESS, 0, nullptr);
    struct namer namer = { usages, wrapper_names, own };
    for (guint i = 0; i < objects->len; i++) {
        own_frames(&namer, objects->pdata[i]);
        for (guint j = 0; j < own->len; j++)
            note_usage(&namer, own->pdata[j], j + 1 < own->len ? own->pdata[j + 1] : nullptr);
    }
    for (guint i = 0; i < objects->len; i++) {
        struct mw_object *object = objects->pdata[i];
        object->site = choose_site(&namer, object);
        g_autofree char *name = name_of(object);
        object->name = mw_symbols_text(symbols, name);
    }
}

static guint depth_of(const struct mw_object *object, const struct mw_frame *frame)
{
    guint depth = 0;
    g_ptr_array_find(object->stack, frame, &depth);
    return depth;
}

/* Moves `via` out to the first frame beyond the site at which this path leaves the other. */
static void tell_from(struct mw_object *object, const struct mw_object *other)
{
    guint i = depth_of(object, object->site), j = depth_of(other, other->site);
    while (i < object->stack->len && j < other->stack->len &&
           mw_frame_same_call(object->stack->pdata[i], other->stack->pdata[j]))
        i++, j++;
    const struct mw_frame *frame = i < object->stack->len ? object->stack->pdata[i] : nullptr;
    if (frame && frame != object->site && frame->origin != MW_ORIGIN_RUNTIME &&
        i > depth_of(object, object->via))
        object->via = frame;
}

/* In the order of their keys, the namesake that shares most of a path is its neighbour. */
void mw_tell_namesakes_apart(GPtrArray *objects)
{
    g_autoptr(GHashTable) last_of_name = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < objects->len; i++) {
        struct mw_object *object = objects->pdata[i], *last = g_hash_table_lookup(last_of_name, object->name);
        if (!object->count || !object->site || object->global)
            continue;
        if (last) {
            tell_from(object, last);
            tell_from(last, object);
        }
        g_hash_table_insert(last_of_name, (char *)object->name, object);
    }
}
