/*
 * A path has a key and a position. The key holds only what survives a rebuild: the names of the functions,
 * and of the variables declared on the calling lines. The position holds lines and columns. Paths that agree
 * in both are one object. The id is the key's hash, with the position's rank among paths of the same key.
 */
#include "analysis/objects.h"

#include "analysis/naming.h"
#include "cli/message.h"

#include <string.h>

/* Fewer than a recording keeps, so that inlining does not move the point at which a deep path is cut. */
#define MAX_KEY_FRAMES 16
#define ID_DIGITS 12

struct path {
    const struct mw_site *site;
    GPtrArray *stack;
    char *key, *position;
    uint64_t call; /* which of its statement's it is, where that matters */
};

static const char *const kind_names[MW_SITE_KINDS] = {
    [MW_SITE_HEAP] = "heap", [MW_SITE_MMAP] = "mmap",      [MW_SITE_SHARED] = "shared",
    [MW_SITE_FILE] = "file", [MW_SITE_STACK] = "stack",    [MW_SITE_TLS] = "global",
    [MW_SITE_POOL] = "pool", [MW_SITE_ALLOCATOR] = "heap",
};

static bool repeats_inner_frame(const GPtrArray *stack, guint index)
{
    for (guint i = 0; i < index; i++)
        if (mw_frame_same_call(stack->pdata[index], stack->pdata[i]))
            return true;
    return false;
}

/* Big-endian digits, so that comparing texts compares numbers. */
static void append_number(GString *text, uint64_t number)
{
    char digits[8];
    for (int i = sizeof(digits); i-- > 0; number >>= 6)
        digits[i] = (char)('0' + (number & 63));
    g_string_append_len(text, digits, sizeof(digits));
}

static void append_frame(GString *key, GString *position, const struct mw_frame *frame)
{
    g_string_append_c(key, '/');
    if (frame->plain)
        g_string_append(key, frame->plain);
    else if (frame->binary && frame->binary->is_library)
        g_string_append(key, frame->binary->name);
    if (frame->variable)
        g_string_append(g_string_append_c(key, '='), frame->variable);
    /* An installed library does not change with the user's builds, so its addresses are as good as names. */
    bool is_fixed = !frame->line && (frame->origin != MW_ORIGIN_OWN || !frame->plain);
    append_number(is_fixed ? key : position,
                  frame->line ? (uint64_t)frame->line << 16 | frame->column : frame->address);
    if (frame->file)
        g_string_append(position, frame->file);
}

/*
 * What a runtime library allocates for itself beneath a call (a stdio buffer, an OpenMP team) must not be
 * numbered among the caller's own blocks. C++'s library is left out: inlining moves code in and out of it.
 */
bool mw_path_is_runtimes(const GPtrArray *stack)
{
    const struct mw_frame *innermost = stack->len ? stack->pdata[0] : nullptr;
    return innermost && innermost->binary && innermost->binary->origin == MW_ORIGIN_RUNTIME &&
           !strstr(innermost->binary->name, "c++");
}

/* Recursion is folded, and a path ends at an OpenMP region, which the main thread and workers enter
 * differently. */
static void append_frames(GString *key, GString *position, const GPtrArray *stack)
{
    enum mw_origin highest = mw_path_origin(stack);
    unsigned kept = 0;
    if (mw_path_is_runtimes(stack))
        g_string_append_c(key, '~');
    for (guint i = 0; i < stack->len && kept < MAX_KEY_FRAMES; i++) {
        const struct mw_frame *frame = stack->pdata[i];
        if ((frame->origin == MW_ORIGIN_RUNTIME && highest != MW_ORIGIN_RUNTIME) ||
            repeats_inner_frame(stack, i))
            continue;
        append_frame(key, position, frame);
        kept += frame->origin == highest;
        if (frame->outlined)
            break;
    }
}

/* One `allocate` makes several arrays, all at its line and column. Elsewhere such calls are the compiler's
 * copies. */
static uint64_t call_in_statement(const GPtrArray *stack)
{
    const struct mw_frame *frame = stack->len ? stack->pdata[0] : nullptr;
    return frame && frame->compiler && strstr(frame->compiler, "Fortran") ? frame->address : 0;
}

static struct path path_of(struct mw_symbols *symbols, const struct mw_site *site)
{
    GString *key = g_string_new(nullptr), *position = g_string_new(nullptr);
    GPtrArray *stack = g_ptr_array_sized_new(site->depth);
    mw_symbols_path(symbols, site, stack);
    g_string_append_c(key, (char)('0' + site->kind));
    if (site->text && (site->flags & MW_SITE_NAMED))
        g_string_append(key, site->text);
    else if (site->kind == MW_SITE_STACK && stack->len)
        append_frame(key, position, stack->pdata[stack->len - 1]);
    else
        append_frames(key, position, stack);
    /* The names of mapped files often hold a pid or a random part, so they only keep objects apart. */
    if (site->text && !(site->flags & MW_SITE_NAMED) && (site->kind == MW_SITE_FILE || !stack->len))
        g_string_append(stack->len ? position : key, site->text);
    return (struct path){ site, stack, g_string_free(key, FALSE), g_string_free(position, FALSE),
                          call_in_statement(stack) };
}

static void clear_path(void *data)
{
    struct path *path = data;
    g_ptr_array_unref(path->stack);
    g_free(path->key);
    g_free(path->position);
}

static int by_key_and_position(const void *a, const void *b)
{
    const struct path *x = a, *y = b;
    int order = strcmp(x->key, y->key);
    return order ? order : strcmp(x->position, y->position);
}

static int by_call(const void *a, const void *b)
{
    const struct path *x = a, *y = b;
    int order = by_key_and_position(x, y);
    return order ? order : (x->call > y->call) - (x->call < y->call);
}

static struct mw_object *add_object(struct mw_profile *profile, const char *key, unsigned rank)
{
    struct mw_object *object = g_new0(struct mw_object, 1);
    g_autofree char *text = g_strdup_printf("%s#%u", key, rank);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    g_strlcpy(object->id, hash, ID_DIGITS + 1);
    object->sites = g_ptr_array_new();
    g_ptr_array_add(profile->objects, object);
    return object;
}

void mw_object_free(void *data)
{
    struct mw_object *object = data;
    g_ptr_array_unref(object->stack);
    g_ptr_array_unref(object->sites);
    g_clear_pointer(&object->upcoming_stores, g_array_unref);
    if (object->owns_accesses)
        g_free(object->accesses);
    g_free(object);
}

static void merge_paths(struct mw_objects *objects, GArray *paths)
{
    struct mw_object *object = nullptr;
    unsigned rank = 0;
    g_array_sort(paths, by_call);
    for (guint i = 0; i < paths->len; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);
        const struct mw_site *site = path->site;
        if (!object || by_call(path - 1, path)) {
            unsigned earlier =
                object && !by_key_and_position(path - 1, path) ? object->earlier_in_statement + 1 : 0;
            rank = object && g_str_equal(path[-1].key, path->key) ? rank + 1 : 0;
            object = add_object(objects->profile, path->key, rank);
            object->earlier_in_statement = earlier;
            object->kind = kind_names[site->kind];
            object->file = site->flags & MW_SITE_NAMED ? nullptr : site->text;
            object->stack = g_ptr_array_ref(path->stack);
        }
        g_ptr_array_add(object->sites, (void *)site);
        object->allocations += site->allocations;
        object->bytes += site->bytes;
        object->counted |= site->allocations > 0;
        object->capacity += g_array_index(objects->profile->trace->site_samples, uint64_t, site->index);
        objects->of_site[site->index] = object;
    }
}

/* A segment counts once, for the object of its creator, however many processes attach it. */
static void count_segments(struct mw_objects *objects, const struct mw_segments *segments)
{
    for (guint i = 0; i < segments->windows->len; i++) {
        const struct mw_window *window = &g_array_index(segments->windows, struct mw_window, i);
        struct mw_object *object =
            window->site && window->segment ? objects->of_site[window->site->index] : nullptr;
        if (object)
            object->allocations = object->bytes = object->capacity = 0;
    }
    for (guint i = 0; i < segments->all->len; i++) {
        const struct mw_segment *segment = segments->all->pdata[i];
        struct mw_object *object = segment->site ? objects->of_site[segment->site->index] : nullptr;
        if (object) {
            object->allocations++;
            object->bytes += segment->bytes;
            object->counted = true;
        }
    }
}

void mw_objects_init(struct mw_objects *objects, struct mw_profile *profile,
                     const struct mw_segments *segments)
{
    GPtrArray *sites = profile->trace->sites;
    *objects = (struct mw_objects){ profile, g_new0(struct mw_object *, sites->len),
                                    g_hash_table_new(nullptr, nullptr) };
    g_autoptr(GArray) paths = g_array_sized_new(FALSE, FALSE, sizeof(struct path), sites->len);
    g_array_set_clear_func(paths, clear_path);
    for (guint i = 0; i < sites->len; i++) {
        struct path path = path_of(profile->symbols, sites->pdata[i]);
        g_array_append_val(paths, path);
        mw_progress("naming call paths", (double)i / sites->len);
    }
    merge_paths(objects, paths);
    count_segments(objects, segments);
    mw_name_objects(profile->objects, profile->symbols);
}

struct mw_object *mw_objects_of_global(struct mw_objects *objects, const struct mw_global *global)
{
    struct mw_object *object = g_hash_table_lookup(objects->of_global, global);
    if (object)
        return object;
    const char *library = global->binary->is_library ? global->binary->name : "";
    g_autofree char *key = g_strdup_printf("global %s %s", library, global->name);
    object = add_object(objects->profile, key, global->namesakes);
    object->name = global->name;
    object->kind = "global";
    object->stack = g_ptr_array_new();
    object->global = global;
    object->counted = true;
    object->allocations = 1;
    object->bytes = global->bytes;
    g_hash_table_insert(objects->of_global, (void *)global, object);
    return object;
}

/* Variables of one name in two programs of a job would otherwise share an id. */
static void make_id_unique(struct mw_object *object, GHashTable *ids)
{
    while (g_hash_table_contains(ids, object->id)) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, object->id, -1);
        g_strlcpy(object->id, hash, ID_DIGITS + 1);
    }
    g_hash_table_add(ids, object->id);
}

void mw_objects_finish(struct mw_objects *objects)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < objects->profile->objects->len; i++) {
        struct mw_object *object = objects->profile->objects->pdata[i];
        if (!object->global)
            continue;
        make_id_unique(object, ids);
        object->site = mw_symbols_declaration(objects->profile->symbols, object->global);
        if (object->site)
            g_ptr_array_add(object->stack, (void *)object->site);
    }
    mw_tell_namesakes_apart(objects->profile->objects);
    g_free(objects->of_site);
    g_hash_table_unref(objects->of_global);
}
