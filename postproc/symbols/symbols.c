#include "symbols/symbols.h"

#include "cli/message.h"
#include "symbols/names.h"

#include <inttypes.h>
#include <string.h>

#define RECENT_BITS 14

struct recent_line {
    uint64_t ip, caller;
    uint32_t image_plus_1, frame;
};

/* What is known of one code address. */
struct location {
    uint32_t first, count; /* its frames, innermost first */
    const struct mw_frame *blamed;
    bool blames_caller;
    uint64_t tail_inner; /* what `tail_calls` was found for */
    GArray *tail_calls;
};

/* A binary, shared by all the modules that map it, and what has been looked up in it. */
struct file {
    struct mw_binary *binary;
    struct mw_debuginfo *info;
    bool info_sought;
    GHashTable *locations, *globals; /* by address */
};

struct mw_symbols {
    struct mw_trace *trace;
    const char *root;
    GHashTable *files;       /* by build id and path */
    struct file **by_module; /* by the module's index */
    struct file nowhere;     /* code outside any module, such as a JIT's */
    GPtrArray *frames;
    GHashTable *lines;
    GStringChunk *texts;
    GRegex *runtime_paths, *runtime_names;
    struct recent_line recent[1 << RECENT_BITS];
};

static void free_location(void *data)
{
    struct location *location = data;
    if (location->tail_calls)
        g_array_unref(location->tail_calls);
    g_free(location);
}

static void free_file(void *data)
{
    struct file *file = data;
    g_hash_table_unref(file->locations);
    g_hash_table_unref(file->globals);
    mw_debuginfo_close(file->info);
    mw_binary_unload(file->binary);
    g_free(file);
}

static guint hash_line(const void *key)
{
    const struct mw_frame *frame = key;
    return g_direct_hash(frame->function) * 31 + frame->line;
}

static gboolean equal_lines(const void *a, const void *b)
{
    const struct mw_frame *x = a, *y = b;
    return x->function == y->function && x->path == y->path && x->line == y->line;
}

struct mw_symbols *mw_symbols_new(struct mw_trace *trace, const char *root)
{
    struct mw_symbols *symbols = g_new0(struct mw_symbols, 1);
    symbols->trace = trace;
    symbols->root = root;
    symbols->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
    symbols->by_module = g_new0(struct file *, trace->module_count);
    symbols->nowhere.locations = g_hash_table_new_full(nullptr, nullptr, nullptr, free_location);
    symbols->frames = g_ptr_array_new_with_free_func(g_free);
    symbols->lines = g_hash_table_new(hash_line, equal_lines);
    symbols->texts = g_string_chunk_new(1 << 16);
    symbols->runtime_paths = g_regex_new(
        "^/usr/(local/)?include/|/include/c\\+\\+/|/lib/(gcc|clang)/|^/rustc/|^/rust/deps/|/rustlib/src/", 0,
        0, nullptr);
    symbols->runtime_names = g_regex_new("^<?(std|__gnu_cxx|core|alloc|hashbrown)::|^operator new|^_start$|"
                                         "^__libc_|^__rust_|^__rdl_|^__rustc::",
                                         0, 0, nullptr);
    elf_version(EV_CURRENT);
    return symbols;
}

void mw_symbols_free(struct mw_symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->files);
    g_free(symbols->by_module);
    g_hash_table_unref(symbols->nowhere.locations);
    g_hash_table_unref(symbols->lines);
    g_ptr_array_unref(symbols->frames);
    g_string_chunk_free(symbols->texts);
    g_regex_unref(symbols->runtime_paths);
    g_regex_unref(symbols->runtime_names);
    g_free(symbols);
}

const char *mw_symbols_text(struct mw_symbols *symbols, const char *text)
{
    g_autofree char *printable = text ? mw_printable(text, -1) : nullptr;
    return printable ? g_string_chunk_insert_const(symbols->texts, printable) : nullptr;
}

static const char *keep_text(struct mw_symbols *symbols, char *text)
{
    g_autofree char *owned = text;
    return mw_symbols_text(symbols, owned);
}

const struct mw_frame *mw_symbols_frame(const struct mw_symbols *symbols, uint32_t index)
{
    return symbols->frames->pdata[index];
}

uint32_t mw_symbols_frame_count(const struct mw_symbols *symbols)
{
    return symbols->frames->len;
}

static void note_state(struct mw_symbols *symbols, const struct mw_binary *binary)
{
    if (binary->state == MW_BINARY_GOOD || !strchr(binary->path, '/') ||
        g_str_has_prefix(binary->name, "libmemwatch"))
        return;
    if (binary->origin == MW_ORIGIN_RUNTIME)
        mw_trace_note(symbols->trace, MW_NOTE_INFO,
                      "the runtime libraries here are not the recorded ones, so their code has no names; "
                      "--root can supply them");
    else
        mw_trace_note(
            symbols->trace, MW_NOTE_WARNING,
            "%s %s, so its code and data have offsets for names; give --root a folder with the recorded file",
            binary->path,
            binary->state == MW_BINARY_MISSING ? "is missing" : "has been rebuilt since the recording");
}

static struct file *file_of(struct mw_symbols *symbols, const struct mw_module *module)
{
    if (!module)
        return &symbols->nowhere;
    struct file *file = symbols->by_module[module->index];
    if (file)
        return file;
    g_autofree char *key =
        g_strdup_printf("%s %" PRIu64 " %s", module->build_id,
                        *module->build_id ? 0 : module->record.file_mtime_ns, module->path);
    file = g_hash_table_lookup(symbols->files, key);
    if (!file) {
        file = g_new0(struct file, 1);
        file->binary = mw_binary_load(module, symbols->root);
        file->locations = g_hash_table_new_full(nullptr, nullptr, nullptr, free_location);
        file->globals = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
        g_hash_table_insert(symbols->files, g_steal_pointer(&key), file);
        note_state(symbols, file->binary);
    }
    return symbols->by_module[module->index] = file;
}

static struct mw_debuginfo *info_of(struct file *file)
{
    if (file->binary && !file->info_sought)
        file->info = mw_debuginfo_open(file->binary);
    file->info_sought = true;
    return file->info;
}

/* A mangled name has the scope that DWARF's plain name lacks. */
static void name_frame(struct mw_symbols *symbols, struct mw_frame *frame, const struct mw_scope *scope,
                       const struct mw_symbol *symbol)
{
    const char *mangled = scope->linkage_name ? scope->linkage_name : symbol ? symbol->name : nullptr;
    bool is_scoped = mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R") ||
                                 strstr(mangled, "_MOD_"));
    const char *name = is_scoped || !scope->name ? mangled : scope->name;
    frame->outlined = scope->outlined || (symbol && mw_name_is_outlined(symbol->name));
    if (name) {
        frame->function = keep_text(symbols, mw_name_function(name));
        if (scope->name && g_str_has_prefix(frame->function, "_Z"))
            frame->function = mw_symbols_text(symbols, scope->name);
        frame->plain = keep_text(symbols, mw_name_plain(frame->function));
    } else if (frame->binary && frame->binary->origin == MW_ORIGIN_RUNTIME) {
        frame->function = mw_symbols_text(symbols, frame->binary->name);
    } else if (frame->binary) {
        frame->function =
            keep_text(symbols, g_strdup_printf("%s+%#" PRIx64, frame->binary->name, frame->address));
    } else {
        frame->function = mw_symbols_text(symbols, "(code outside any file)");
    }
}

static struct mw_frame *new_frame(struct mw_symbols *symbols, struct mw_binary *binary, uint64_t address,
                                  const struct mw_scope *scope)
{
    struct mw_frame *frame = g_new0(struct mw_frame, 1);
    *frame = (struct mw_frame){ .variable = mw_symbols_text(symbols, scope->variable),
                                .compiler = mw_symbols_text(symbols, scope->compiler),
                                .line = scope->line,
                                .column = scope->column,
                                .binary = binary,
                                .address = address,
                                .origin = binary ? binary->origin : MW_ORIGIN_RUNTIME,
                                .returns = scope->returns,
                                .index = symbols->frames->len,
                                .same_line = symbols->frames->len };
    if (scope->file) {
        g_autofree char *joined =
            g_build_filename(scope->directory && !g_path_is_absolute(scope->file) ? scope->directory : "",
                             scope->file, nullptr);
        frame->path =
            keep_text(symbols, joined[0] == '/' ? g_canonicalize_filename(joined, "/") : g_strdup(joined));
        frame->file = keep_text(symbols, g_path_get_basename(frame->path));
    }
    g_ptr_array_add(symbols->frames, frame);
    return frame;
}

static void add_frame(struct mw_symbols *symbols, struct mw_binary *binary, uint64_t address,
                      const struct mw_scope *scope, const struct mw_symbol *symbol)
{
    struct mw_frame *frame = new_frame(symbols, binary, address, scope);
    name_frame(symbols, frame, scope, symbol);
    /* A user's own namespace may be called "core", so names count only where the file is not known. */
    if (frame->path ? g_regex_match(symbols->runtime_paths, frame->path, 0, nullptr) ||
                          g_str_has_prefix(frame->function, "operator new")
                    : g_regex_match(symbols->runtime_names, frame->function, 0, nullptr))
        frame->origin = MW_ORIGIN_RUNTIME;
    const struct mw_frame *first = g_hash_table_lookup(symbols->lines, frame);
    if (first)
        frame->same_line = first->index;
    else
        g_hash_table_add(symbols->lines, frame);
}

static struct location *locate(struct mw_symbols *symbols, struct file *file, uint64_t address)
{
    struct mw_binary *binary = file->binary;
    if (!binary)
        address = 0;
    struct location *location = g_hash_table_lookup(file->locations, GSIZE_TO_POINTER(address));
    if (location)
        return location;
    g_autoptr(GArray) scopes = g_array_new(FALSE, TRUE, sizeof(struct mw_scope));
    mw_debuginfo_scopes(info_of(file), address, scopes);
    g_array_set_size(scopes, MAX(scopes->len, 1));
    location = g_new0(struct location, 1);
    location->first = symbols->frames->len;
    location->count = scopes->len;
    uint32_t blamed = location->first;
    for (guint i = 0; i < scopes->len; i++) {
        const struct mw_scope *scope = &g_array_index(scopes, struct mw_scope, i);
        bool is_real = binary && i == scopes->len - 1;
        add_frame(symbols, binary, address, scope, is_real ? mw_binary_function(binary, address) : nullptr);
        if (mw_symbols_frame(symbols, location->first + i)->origin >
            mw_symbols_frame(symbols, blamed)->origin)
            blamed = location->first + i;
    }
    location->blamed = mw_symbols_frame(symbols, blamed);
    location->blames_caller =
        binary && location->blamed->origin == MW_ORIGIN_RUNTIME && mw_binary_is_frameless(binary, address);
    g_hash_table_insert(file->locations, GSIZE_TO_POINTER(address), location);
    return location;
}

/* Makes *address relative to the file that it returns. */
static struct file *file_at(struct mw_symbols *symbols, const struct mw_image *image, uint64_t time_ns,
                            uint64_t *address)
{
    const struct mw_module *module = mw_image_module(image, *address, time_ns);
    *address -= module ? module->record.bias : 0;
    return file_of(symbols, module);
}

static void append_frames(struct mw_symbols *symbols, const struct location *location, GPtrArray *frames)
{
    for (uint32_t i = 0; i < location->count; i++)
        g_ptr_array_add(frames, symbols->frames->pdata[location->first + i]);
}

static void append_tail_calls(struct mw_symbols *symbols, struct file *file, uint64_t call, uint64_t inner,
                              GPtrArray *frames)
{
    struct location *location = locate(symbols, file, call);
    if (!file->info)
        return;
    if (!location->tail_calls || location->tail_inner != inner) {
        if (!location->tail_calls)
            location->tail_calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        location->tail_inner = inner;
        mw_debuginfo_tail_calls(file->info, call + 1, inner, g_array_set_size(location->tail_calls, 0));
    }
    for (guint i = location->tail_calls->len; i-- > 0;)
        append_frames(symbols, locate(symbols, file, g_array_index(location->tail_calls, uint64_t, i)),
                      frames);
}

void mw_symbols_path(struct mw_symbols *symbols, const struct mw_site *site, GPtrArray *frames)
{
    bool are_calls = site->kind != MW_SITE_STACK;
    const struct mw_binary *inner_binary = nullptr;
    uint64_t inner = 0;
    for (unsigned i = 0; i < site->depth; i++) {
        uint64_t address = site->frames[i] - are_calls;
        struct file *file = file_at(symbols, site->image, site->time_ns, &address);
        if (are_calls)
            append_tail_calls(symbols, file, address, file->binary == inner_binary ? inner : 0, frames);
        append_frames(symbols, locate(symbols, file, address), frames);
        inner_binary = file->binary;
        inner = address;
    }
}

static const struct mw_frame *blame(struct mw_symbols *symbols, const struct mw_image *image,
                                    uint64_t time_ns, uint64_t ip, uint64_t caller)
{
    struct file *file = file_at(symbols, image, time_ns, &ip);
    const struct location *location = locate(symbols, file, ip);
    if (!caller || !location->blames_caller)
        return location->blamed;
    uint64_t call = caller - 1;
    file = file_at(symbols, image, time_ns, &call);
    return file->binary ? locate(symbols, file, call)->blamed : location->blamed;
}

uint32_t mw_symbols_line(struct mw_symbols *symbols, const struct mw_image *image, uint64_t time_ns,
                         uint64_t ip, uint64_t caller)
{
    struct recent_line *recent = &symbols->recent[(ip ^ caller) * 0x9e3779b97f4a7c15u >> (64 - RECENT_BITS)];
    /* Once a module has been unloaded, an address can mean different code at different times. */
    if (recent->ip != ip || recent->caller != caller || recent->image_plus_1 != image->index + 1 ||
        symbols->trace->has_unloads)
        *recent = (struct recent_line){ ip, caller, image->index + 1,
                                        blame(symbols, image, time_ns, ip, caller)->index };
    return recent->frame;
}

const struct mw_global *mw_symbols_global(struct mw_symbols *symbols, const struct mw_image *image,
                                          uint64_t time_ns, uint64_t address, uint64_t *offset)
{
    const struct mw_module *module = mw_image_module(image, address, time_ns);
    if (!module)
        return nullptr;
    struct file *file = file_of(symbols, module);
    address -= module->record.bias;
    const struct mw_symbol *symbol = mw_binary_variable(file->binary, address);
    struct mw_symbol extent = { module->record.start - module->record.bias,
                                module->record.end - module->record.start, "data", 0 };
    if (symbol)
        extent = *symbol;
    else
        mw_binary_section(file->binary, address, &extent);
    *offset = address - extent.address;
    /* A section may start where its first variable does. */
    void *key = GSIZE_TO_POINTER(2 * extent.address + !symbol);
    struct mw_global *global = g_hash_table_lookup(file->globals, key);
    if (!global) {
        char *name = symbol ? mw_name_variable(symbol->name)
                            : g_strdup_printf("%s of %s", extent.name, file->binary->name);
        global = g_new(struct mw_global, 1);
        *global = (struct mw_global){ keep_text(symbols, name), file->binary, extent.address, extent.bytes,
                                      extent.namesakes };
        g_hash_table_insert(file->globals, key, global);
    }
    return global;
}

static gboolean holds_binary(void *, void *file, void *binary)
{
    return ((struct file *)file)->binary == binary;
}

const struct mw_frame *mw_symbols_declaration(struct mw_symbols *symbols, const struct mw_global *global)
{
    struct mw_scope scope;
    const struct mw_symbol *symbol = mw_binary_variable(global->binary, global->address);
    struct file *file = g_hash_table_find(symbols->files, holds_binary, global->binary);
    if (!symbol || symbol->bytes != global->bytes ||
        !mw_debuginfo_variable(info_of(file), global->address, &scope))
        return nullptr;
    struct mw_frame *frame = new_frame(symbols, global->binary, global->address, &scope);
    frame->function = global->name;
    return frame;
}

char *mw_frame_label(const struct mw_frame *frame)
{
    if (frame->file && frame->line)
        return g_strdup_printf("%s (%s:%u)", frame->function, frame->file, frame->line);
    if (!frame->plain || !frame->binary)
        return g_strdup(frame->function);
    g_autofree char *module = mw_printable(frame->binary->name, -1);
    return g_strdup_printf("%s (%s+%#" PRIx64 ")", frame->function, module, frame->address);
}
