/* The functions, real and inlined, at an address. */
#include "symbols/names.h"
#include "symbols/units.h"

#include <dwarf.h>
#include <string.h>

/* The entry that describes the source, of which an inlined or cloned function is a copy. */
static Dwarf_Die source_entry(Dwarf_Die *function)
{
    Dwarf_Die origin;
    return mw_die_reference(function, DW_AT_abstract_origin, &origin) ? origin : *function;
}

static int type_tag(Dwarf_Die *die, Dwarf_Die *type)
{
    return mw_die_reference(die, DW_AT_type, type) && dwarf_peel_type(type, type) == 0 ? dwarf_tag(type) : 0;
}

static bool find_size_parameter(Dwarf_Die *die, void *found)
{
    Dwarf_Die type;
    if (dwarf_tag(die) == DW_TAG_formal_parameter && type_tag(die, &type) == DW_TAG_base_type)
        *(bool *)found = true;
    return false;
}

static enum mw_returns returns_of(Dwarf_Die *function)
{
    Dwarf_Die type, target;
    bool takes_size = false;
    if (type_tag(function, &type) != DW_TAG_pointer_type)
        return MW_RETURNS_OTHER;
    if (type_tag(&type, &target))
        return MW_RETURNS_POINTER;
    mw_die_walk(function, find_size_parameter, &takes_size);
    return takes_size ? MW_RETURNS_RAW_MEMORY : MW_RETURNS_OTHER;
}

/* A number, such as a loop's counter, holds no block. Of several on a line the least name is kept, since
 * compilers list them in different orders. */
static bool collect_local(Dwarf_Die *die, void *locals)
{
    const char *name = dwarf_tag(die) == DW_TAG_variable ? dwarf_diename(die) : nullptr;
    Dwarf_Die type;
    if (name && !dwarf_hasattr_integrate(die, DW_AT_artificial) && type_tag(die, &type) != DW_TAG_base_type) {
        void *line = GUINT_TO_POINTER(mw_die_number(die, DW_AT_decl_line));
        const char *rival = g_hash_table_lookup(locals, line);
        if (line && (!rival || strcmp(name, rival) < 0))
            g_hash_table_insert(locals, line, (char *)name);
    }
    return dwarf_tag(die) == DW_TAG_lexical_block;
}

static const char *local_on_line(struct mw_debuginfo *info, Dwarf_Die *function, unsigned line)
{
    GHashTable *locals = g_hash_table_lookup(info->locals, function->addr);
    if (!locals) {
        locals = g_hash_table_new(nullptr, nullptr);
        mw_die_walk(function, collect_local, locals);
        g_hash_table_insert(info->locals, function->addr, locals);
    }
    return g_hash_table_lookup(locals, GUINT_TO_POINTER(line));
}

static bool is_outlined(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    return name && mw_name_is_outlined(name);
}

/* clang does not say which function an OpenMP region came from: take the last one that starts above it. */
static Dwarf_Die *function_around(struct mw_unit *unit, const struct mw_scope *scope)
{
    Dwarf_Die *best = nullptr;
    unsigned best_line = 0;
    for (guint i = 0; scope->file && i < unit->functions->len; i++) {
        Dwarf_Die *function = &g_array_index(unit->functions, Dwarf_Die, i);
        unsigned line = mw_die_number(function, DW_AT_decl_line);
        if (line <= best_line || line > scope->line || is_outlined(function) ||
            dwarf_hasattr_integrate(function, DW_AT_artificial) ||
            !g_strcmp0(dwarf_diename(function), "operator()"))
            continue;
        const char *file = mw_die_file(function, DW_AT_decl_file);
        if (file && (g_str_has_suffix(file, scope->file) || g_str_has_suffix(scope->file, file))) {
            best = function;
            best_line = line;
        }
    }
    return best;
}

static void describe(struct mw_debuginfo *info, struct mw_unit *unit, Dwarf_Die *function,
                     struct mw_scope *scope)
{
    Dwarf_Die source = source_entry(function);
    scope->variable = local_on_line(info, &source, scope->line);
    scope->returns = returns_of(&source);
    scope->outlined = is_outlined(function);
    Dwarf_Die *around = scope->outlined ? function_around(unit, scope) : nullptr;
    scope->name = dwarf_diename(around ? around : function);
    scope->linkage_name = mw_die_text(around ? around : function, DW_AT_linkage_name);
}

static struct mw_scope place_of(struct mw_unit *unit, uint64_t address)
{
    struct mw_scope scope = { .directory = mw_die_text(&unit->die, DW_AT_comp_dir) };
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line, column;
    if (row && dwarf_lineno(row, &line) == 0 && dwarf_linecol(row, &column) == 0) {
        scope.file = dwarf_linesrc(row, nullptr, nullptr);
        scope.line = line;
        scope.column = column;
    }
    return scope;
}

void mw_debuginfo_scopes(struct mw_debuginfo *info, uint64_t address, GArray *scopes)
{
    struct mw_unit *unit = nullptr;
    Dwarf_Die *function = info ? mw_units_function(info, address, &unit) : nullptr;
    if (!unit)
        return;
    struct mw_scope scope = place_of(unit, address);
    scope.compiler = mw_die_text(&unit->split, DW_AT_producer);
    if (!function) {
        g_array_append_val(scopes, scope);
        return;
    }
    const struct mw_body *body = mw_units_body(info, function);
    const struct mw_inlined *inlined = mw_spans_latest(body->inlined_spans, address, 0);
    while (inlined) {
        Dwarf_Die die = inlined->die;
        describe(info, unit, &die, &scope);
        g_array_append_val(scopes, scope);
        scope.file = mw_die_file(&die, DW_AT_call_file);
        scope.line = mw_die_number(&die, DW_AT_call_line);
        scope.column = mw_die_number(&die, DW_AT_call_column);
        inlined =
            inlined->outer < 0 ? nullptr : &g_array_index(body->inlined, struct mw_inlined, inlined->outer);
    }
    describe(info, unit, function, &scope);
    g_array_append_val(scopes, scope);
}
