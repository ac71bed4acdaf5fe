/* What DWARF says about an address. Texts live as long as the binary. */
#ifndef MW_DEBUGINFO_H
#define MW_DEBUGINFO_H

#include "symbols/binary.h"

enum mw_returns {
    MW_RETURNS_UNKNOWN,
    MW_RETURNS_OTHER,
    MW_RETURNS_POINTER,
    MW_RETURNS_RAW_MEMORY, /* void *, given a size */
};

/* One function, real or inlined, and the place in it. Texts are nullptr and numbers 0 where not known. */
struct mw_scope {
    const char *name, *linkage_name;
    const char *directory, *file; /* the file may be relative to the directory */
    const char *variable;         /* the local variable declared on that line */
    const char *compiler;         /* its version, and its options if it records them */
    unsigned line, column;
    enum mw_returns returns;
    bool outlined; /* an OpenMP region; the names are those of the function around it */
};

struct mw_debuginfo;

/* nullptr if the binary has none, which the functions below accept. */
struct mw_debuginfo *mw_debuginfo_open(struct mw_binary *binary);
void mw_debuginfo_close(struct mw_debuginfo *info);

/* Appends the scopes at an address, innermost first. */
void mw_debuginfo_scopes(struct mw_debuginfo *info, uint64_t address, GArray *scopes);

/*
 * A tail call leaves no frame. If the call that returns to `return_address` went to a function other than
 * the one holding `inner`, appends an address in each function that jumped on, outermost first. `inner` is 0
 * for code in another binary, such as malloc.
 */
void mw_debuginfo_tail_calls(struct mw_debuginfo *info, uint64_t return_address, uint64_t inner,
                             GArray *addresses);

/* Where the variable at this address is declared. False if that is not known. */
bool mw_debuginfo_variable(struct mw_debuginfo *info, uint64_t address, struct mw_scope *declaration);

#endif
