/*
 * Recovers the frames that tail calls removed, from DWARF's call sites. Without them a function would be on
 * a path when it is inlined and off it when it is not, and ids would follow the optimiser's choices.
 */
#include "symbols/units.h"

#include <dwarf.h>
#include <string.h>

#define MAX_JUMPS 4

struct call {
    uint64_t address; /* the last byte of a call; any byte of a jump */
    bool is_jump;
    Dwarf_Die target; /* addr is NULL for an indirect one */
};

static uint64_t address_in(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Addr address;
    return dwarf_formaddr(dwarf_attr(die, attribute, &value), &address) == 0 ? address : 0;
}

static bool collect_call(Dwarf_Die *die, void *calls)
{
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site)
        return tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
    bool standard = tag == DW_TAG_call_site;
    uint64_t after = address_in(die, standard ? DW_AT_call_return_pc : DW_AT_low_pc);
    struct call call = { .address = after ? after - 1 : address_in(die, DW_AT_call_pc),
                         .is_jump =
                             dwarf_hasattr(die, standard ? DW_AT_call_tail_call : DW_AT_GNU_tail_call) };
    if (!mw_die_reference(die, standard ? DW_AT_call_origin : DW_AT_abstract_origin, &call.target))
        call.target.addr = NULL;
    g_array_append_val(calls, call);
    return false;
}

static GArray *calls_of(struct mw_debuginfo *info, Dwarf_Die *function)
{
    GArray *calls = g_hash_table_lookup(info->calls, function->addr);
    if (!calls) {
        calls = g_array_new(FALSE, FALSE, sizeof(struct call));
        mw_die_walk(function, collect_call, calls);
        g_hash_table_insert(info->calls, function->addr, calls);
    }
    return calls;
}

static Dwarf_Die *function_at(struct mw_debuginfo *info, uint64_t address)
{
    struct mw_unit *unit;
    return address ? mw_units_function(info, address, &unit) : NULL;
}

/* The code that a call goes to, if it is in this binary. The call may name only a declaration. */
static Dwarf_Die *callee_of(struct mw_debuginfo *info, struct call *call)
{
    if (!call->target.addr)
        return NULL;
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(&call->target, 0, &base, &start, &end) > 0)
        return function_at(info, start);
    const char *name = mw_die_text(&call->target, DW_AT_linkage_name);
    if (!name)
        name = dwarf_diename(&call->target);
    const struct mw_symbol *symbol = name ? mw_binary_function_named(info->binary, name) : NULL;
    return symbol ? function_at(info, symbol->address) : NULL;
}

static bool is_same_function(Dwarf_Die *a, Dwarf_Die *b)
{
    return a && b && !g_strcmp0(dwarf_diename(a), dwarf_diename(b));
}

static bool is_release(struct call *call)
{
    const char *name = call->target.addr ? dwarf_diename(&call->target) : NULL;
    return name && (g_str_equal(name, "free") || g_str_has_prefix(name, "operator delete"));
}

/* Counts the ways from `function` to `goal` (NULL: out of the binary), and leaves the first in `route`. */
static unsigned find_routes(struct mw_debuginfo *info, Dwarf_Die *function, Dwarf_Die *goal, GArray *route,
                            int jumps)
{
    GArray *calls = calls_of(info, function);
    guint start = route->len;
    unsigned routes = 0;
    for (guint i = 0; jumps && routes < 2 && i < calls->len; i++) {
        struct call *call = &g_array_index(calls, struct call, i);
        if (!call->is_jump || is_release(call))
            continue;
        Dwarf_Die *next = callee_of(info, call);
        guint before = route->len;
        g_array_append_val(route, call->address);
        unsigned found = is_same_function(next, goal) || (!next && (!goal || !call->target.addr));
        if (!found && next)
            found = find_routes(info, next, goal, route, jumps - 1);
        routes += found;
        if (!found || before > start)
            g_array_set_size(route, before);
    }
    return routes;
}

void mw_debuginfo_tail_calls(struct mw_debuginfo *info, uint64_t return_address, uint64_t inner,
                             GArray *addresses)
{
    Dwarf_Die *caller = info ? function_at(info, return_address - 1) : NULL, *callee = NULL;
    GArray *calls = caller ? calls_of(info, caller) : NULL;
    for (guint i = 0; calls && !callee && i < calls->len; i++)
        if (g_array_index(calls, struct call, i).address == return_address - 1)
            callee = callee_of(info, &g_array_index(calls, struct call, i));
    Dwarf_Die *goal = callee ? function_at(info, inner) : NULL;
    if (!callee || (inner && !goal) || is_same_function(callee, goal))
        return;
    guint start = addresses->len;
    if (find_routes(info, callee, goal, addresses, MAX_JUMPS) == 1)
        return;
    /* It is certain only that the callee ran, so its entry stands for it. */
    Dwarf_Addr base, entry, end;
    g_array_set_size(addresses, start);
    if (dwarf_ranges(callee, 0, &base, &entry, &end) > 0)
        g_array_append_val(addresses, entry);
}
