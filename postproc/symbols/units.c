#include "symbols/units.h"

#include <dwarf.h>

#define MAX_NESTING 200

const char *mw_die_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

unsigned mw_die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 ? number : 0;
}

Dwarf_Die *mw_die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), result);
}

/* dwarf_decl_file takes file 0 for "none", though DWARF 5 gives that number to the main source file. */
const char *mw_die_file(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) != 0 ||
        !dwarf_cu_die(value.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return nullptr;
    return dwarf_filesrc(files, number, nullptr, nullptr);
}

static void walk(Dwarf_Die *parent, mw_die_visitor *visit, void *context, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (visit(&die, context))
            walk(&die, visit, context, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void mw_die_walk(Dwarf_Die *parent, mw_die_visitor *visit, void *context)
{
    walk(parent, visit, context, 0);
}

/* Code that the linker discarded keeps its entries, at address 0. */
static void add_ranges(struct mw_spans **spans, Dwarf_Die *die, const void *item)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1)
            mw_spans_add(spans, start, end - start, 0, item);
}

static void free_body(void *data)
{
    struct mw_body *body = data;
    g_array_unref(body->inlined);
    mw_spans_free(body->inlined_spans);
    g_array_unref(body->calls);
    g_array_unref(body->jumps);
    g_free(body);
}

static void clear_unit(void *data)
{
    struct mw_unit *unit = data;
    if (unit->functions)
        g_array_unref(unit->functions);
    mw_spans_free(unit->function_spans);
}

struct mw_debuginfo *mw_debuginfo_open(struct mw_binary *binary)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = binary->module ? dwfl_module_getdwarf(binary->module, &bias) : nullptr;
    if (!dwarf || bias)
        return nullptr;
    struct mw_debuginfo *info = g_new0(struct mw_debuginfo, 1);
    info->binary = binary;
    info->bodies = g_hash_table_new_full(nullptr, nullptr, nullptr, free_body);
    info->locals = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_hash_table_unref);
    info->units = g_array_new(FALSE, FALSE, sizeof(struct mw_unit));
    g_array_set_clear_func(info->units, clear_unit);
    struct mw_unit unit = {};
    uint8_t type;
    for (Dwarf_CU *at = nullptr;
         dwarf_get_units(dwarf, at, &at, nullptr, &type, &unit.die, &unit.split) == 0;) {
        if (type != DW_UT_skeleton || !unit.split.addr)
            unit.split = unit.die;
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            g_array_append_val(info->units, unit);
    }
    for (guint i = 0; i < info->units->len; i++) {
        struct mw_unit *stored = &g_array_index(info->units, struct mw_unit, i);
        add_ranges(&info->unit_spans, &stored->die, stored);
    }
    return info;
}

void mw_debuginfo_close(struct mw_debuginfo *info)
{
    if (!info)
        return;
    g_array_unref(info->units);
    mw_spans_free(info->unit_spans);
    g_hash_table_unref(info->bodies);
    g_hash_table_unref(info->locals);
    if (info->variables)
        g_hash_table_unref(info->variables);
    g_free(info);
}

static bool collect_function(Dwarf_Die *die, void *functions)
{
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_subprogram)
        return tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type;
    if (dwarf_hasattr(die, DW_AT_declaration))
        return false;
    g_array_append_vals(functions, die, 1);
    return true;
}

Dwarf_Die *mw_units_function(struct mw_debuginfo *info, uint64_t address, struct mw_unit **found)
{
    struct mw_unit *unit = *found = (struct mw_unit *)mw_spans_earliest(info->unit_spans, address, 0);
    if (!unit)
        return nullptr;
    if (!unit->functions) {
        unit->functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
        mw_die_walk(&unit->split, collect_function, unit->functions);
        for (guint i = 0; i < unit->functions->len; i++) {
            Dwarf_Die *function = &g_array_index(unit->functions, Dwarf_Die, i);
            add_ranges(&unit->function_spans, function, function);
        }
    }
    return (Dwarf_Die *)mw_spans_earliest(unit->function_spans, address, 0);
}

struct body_walk {
    struct mw_body *body;
    int outer, depth;
};

static uint64_t address_in(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Addr address;
    return dwarf_formaddr(dwarf_attr(die, attribute, &value), &address) == 0 ? address : 0;
}

/* DWARF 5 made a standard of GNU's call sites, under other names. */
static void add_call(struct mw_body *body, Dwarf_Die *die, bool standard)
{
    uint64_t after = address_in(die, standard ? DW_AT_call_return_pc : DW_AT_low_pc);
    struct mw_call call = { .address = after ? after - 1 : address_in(die, DW_AT_call_pc) };
    if (!mw_die_reference(die, standard ? DW_AT_call_origin : DW_AT_abstract_origin, &call.target))
        call.target.addr = nullptr;
    bool is_jump = dwarf_hasattr(die, standard ? DW_AT_call_tail_call : DW_AT_GNU_tail_call);
    g_array_append_val(is_jump ? body->jumps : body->calls, call);
}

static bool collect_body(Dwarf_Die *die, void *context)
{
    const struct body_walk *at = context;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
        add_call(at->body, die, tag == DW_TAG_call_site);
    if (tag == DW_TAG_inlined_subroutine && at->depth < MAX_NESTING) {
        struct body_walk inside = { at->body, (int)at->body->inlined->len, at->depth + 1 };
        struct mw_inlined inlined = { *die, at->outer };
        g_array_append_val(at->body->inlined, inlined);
        mw_die_walk(die, collect_body, &inside);
    }
    return tag == DW_TAG_lexical_block;
}

const struct mw_body *mw_units_body(struct mw_debuginfo *info, Dwarf_Die *function)
{
    struct mw_body *body = g_hash_table_lookup(info->bodies, function->addr);
    if (body)
        return body;
    body = g_new0(struct mw_body, 1);
    body->inlined = g_array_new(FALSE, FALSE, sizeof(struct mw_inlined));
    body->calls = g_array_new(FALSE, FALSE, sizeof(struct mw_call));
    body->jumps = g_array_new(FALSE, FALSE, sizeof(struct mw_call));
    mw_die_walk(function, collect_body, &(struct body_walk){ body, -1, 0 });
    g_array_sort(body->calls, mw_by_first_number);
    for (guint i = 0; i < body->inlined->len; i++) {
        struct mw_inlined *inlined = &g_array_index(body->inlined, struct mw_inlined, i);
        add_ranges(&body->inlined_spans, &inlined->die, inlined);
    }
    g_hash_table_insert(info->bodies, function->addr, body);
    return body;
}

static bool collect_variable(Dwarf_Die *die, void *variables)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_variable && tag != DW_TAG_common_block)
        return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram;
    if (!dwarf_attr(die, DW_AT_location, &location) || dwarf_getlocation(&location, &steps, &count) != 0 ||
        count != 1)
        return false;
    Dwarf_Addr address = steps->atom == DW_OP_addr ? steps->number : 0;
    if (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    if (address)
        g_hash_table_insert(variables, GSIZE_TO_POINTER(address), g_memdup2(die, sizeof(*die)));
    return false;
}

bool mw_debuginfo_variable(struct mw_debuginfo *info, uint64_t address, struct mw_scope *declaration)
{
    /* Variables have no index by address. In a big program, search only the units whose code was met. */
    const guint few_units = 50;
    if (!info)
        return false;
    if (!info->variables) {
        info->variables = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
        for (guint i = 0; i < info->units->len; i++) {
            struct mw_unit *unit = &g_array_index(info->units, struct mw_unit, i);
            if (unit->functions || info->units->len <= few_units)
                mw_die_walk(&unit->split, collect_variable, info->variables);
        }
    }
    Dwarf_Die unit, *die = g_hash_table_lookup(info->variables, GSIZE_TO_POINTER(address));
    if (!die || !dwarf_diecu(die, &unit, nullptr, nullptr))
        return false;
    *declaration = (struct mw_scope){ .directory = mw_die_text(&unit, DW_AT_comp_dir),
                                      .file = mw_die_file(die, DW_AT_decl_file),
                                      .line = mw_die_number(die, DW_AT_decl_line) };
    return declaration->file;
}
