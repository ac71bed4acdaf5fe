/*
 * Finds DWARF entries by address. Private to symbols/. libdw's own search needs .debug_aranges, which clang
 * omits, and walks a whole unit for each address.
 */
#ifndef MW_UNITS_H
#define MW_UNITS_H

#include "symbols/debuginfo.h"

struct mw_unit {
    Dwarf_Die die;     /* holds the line table */
    Dwarf_Die split;   /* holds the entries: the same, or that of a .dwo file */
    GArray *functions; /* Dwarf_Die of each definition; nullptr until the unit is first used */
    struct mw_spans *function_spans;
};

struct mw_inlined {
    Dwarf_Die die;
    int outer; /* the index of the one that it is inlined into, or -1 */
};

struct mw_call {
    uint64_t address; /* the last byte of a call; any byte of a jump */
    Dwarf_Die target; /* addr is nullptr for an indirect one */
};

/* What is inside one function. Generated code can put tens of thousands of entries there. */
struct mw_body {
    GArray *inlined;                /* struct mw_inlined, outer ones first */
    struct mw_spans *inlined_spans; /* the latest at an address is the innermost */
    GArray *calls, *jumps;          /* struct mw_call; the calls in address order */
};

struct mw_debuginfo {
    struct mw_binary *binary;
    GArray *units;
    struct mw_spans *unit_spans;
    GHashTable *bodies;    /* by function entry */
    GHashTable *locals;    /* by function entry: its variables by line */
    GHashTable *variables; /* Dwarf_Die by address; nullptr until first used */
};

/* Sets *unit even where it finds no function; both may be nullptr. */
Dwarf_Die *mw_units_function(struct mw_debuginfo *info, uint64_t address, struct mw_unit **unit);

const struct mw_body *mw_units_body(struct mw_debuginfo *info, Dwarf_Die *function);

/* Returns whether to go on into the entry's children. */
typedef bool mw_die_visitor(Dwarf_Die *die, void *context);
void mw_die_walk(Dwarf_Die *parent, mw_die_visitor *visit, void *context);

/* These follow abstract origins and specifications, and give nullptr or 0 for a missing attribute. */
const char *mw_die_text(Dwarf_Die *die, unsigned attribute);
unsigned mw_die_number(Dwarf_Die *die, unsigned attribute);
Dwarf_Die *mw_die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result);
const char *mw_die_file(Dwarf_Die *die, unsigned attribute);

#endif
