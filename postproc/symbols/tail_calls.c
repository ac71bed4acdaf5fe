/*
 * Recovers the frames that tail calls removed, from DWARF's call sites. Without them a function would be on
 * a path when it is inlined and off it when it is not, and ids would follow the optimiser's choices.
 */
#include "symbols/units.h"

#include <dwarf.h>
#include <string.h>

#define MAX_JUMPS 4

static Dwarf_Die *function_at(struct mw_debuginfo *info, uint64_t address)
{
    struct mw_unit *unit;
    return address ? mw_units_function(info, address, &unit) : nullptr;
}

/* The code that a call goes to, if it is in this binary. The call may name only a declaration. */
static Dwarf_Die *callee_of(struct mw_debuginfo *info, struct mw_call *call)
{
    if (!call->target.addr)
        return nullptr;
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(&call->target, 0, &base, &start, &end) > 0)
        return function_at(info, start);
    const char *name = mw_die_text(&call->target, DW_AT_linkage_name);
    if (!name)
        name = dwarf_diename(&call->target);
    const struct mw_symbol *symbol = name ? mw_binary_function_named(info->binary, name) : nullptr;
    return symbol ? function_at(info, symbol->address) : nullptr;
}

static bool is_same_function(Dwarf_Die *a, Dwarf_Die *b)
{
    return a && b && !g_strcmp0(dwarf_diename(a), dwarf_diename(b));
}

static bool is_release(struct mw_call *call)
{
    const char *name = call->target.addr ? dwarf_diename(&call->target) : nullptr;
    return name && (g_str_equal(name, "free") || g_str_has_prefix(name, "operator delete"));
}

/* Counts the ways from `function` to `goal` (nullptr: out of the binary), and leaves the first in `route`. */
static unsigned find_routes(struct mw_debuginfo *info, Dwarf_Die *function, Dwarf_Die *goal, GArray *route,
                            int jumps)
{
    GArray *calls = mw_units_body(info, function)->jumps;
    guint start = route->len;
    unsigned routes = 0;
    for (guint i = 0; jumps && routes < 2 && i < calls->len; i++) {
        struct mw_call *call = &g_array_index(calls, struct mw_call, i);
        if (is_release(call))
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
    Dwarf_Die *caller = info ? function_at(info, return_address - 1) : nullptr;
    const struct mw_call *last =
        caller ? mw_last_until(mw_units_body(info, caller)->calls, return_address - 1) : nullptr;
    if (!last || last->address != return_address - 1)
        return;
    struct mw_call call = *last;
    Dwarf_Die *callee = callee_of(info, &call);
    Dwarf_Die *goal = callee ? function_at(info, inner) : nullptr;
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
