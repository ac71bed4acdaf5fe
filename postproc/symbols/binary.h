/* One ELF file, checked against what was recorded. Addresses are the file's own: a process's minus the bias.
 */
#ifndef MW_BINARY_H
#define MW_BINARY_H

#include "trace/trace.h"

#include <elfutils/libdwfl.h>

/* Whose code it is. An object is named for a frame of the highest origin on its path. */
enum mw_origin {
    MW_ORIGIN_RUNTIME, /* libc, a language's standard library or its headers, an allocator */
    MW_ORIGIN_SYSTEM,  /* other installed packages */
    MW_ORIGIN_OWN,
};

enum mw_binary_state {
    MW_BINARY_GOOD,
    MW_BINARY_MISSING,
    MW_BINARY_CHANGED,
};

struct mw_symbol {
    uint64_t address, bytes;
    const char *name;
    unsigned namesakes; /* variables of the same name at lower addresses */
};

struct mw_binary {
    const char *path, *name, *build_id; /* as recorded; `name` is the last part of the path */
    enum mw_origin origin;
    bool is_library;
    enum mw_binary_state state;
    Dwfl *session;
    Dwfl_Module *module; /* nullptr unless the state is good: a wrong file must give no names */
    char *debug_path;
    GArray *functions, *variables;
    GHashTable *functions_by_name;
};

/* Looks under `root` first, unless that is nullptr. Never fails: see `state`. */
struct mw_binary *mw_binary_load(const struct mw_module *module, const char *root);
void mw_binary_unload(struct mw_binary *binary);

/* The symbol that covers the address, or nullptr. */
const struct mw_symbol *mw_binary_function(struct mw_binary *binary, uint64_t address);
const struct mw_symbol *mw_binary_variable(struct mw_binary *binary, uint64_t address);
const struct mw_symbol *mw_binary_function_named(struct mw_binary *binary, const char *name);

/* The section that covers the address. False if there is none. */
bool mw_binary_section(struct mw_binary *binary, uint64_t address, struct mw_symbol *section);

/* Whether, at this instruction, the word on top of the stack is the return address. */
bool mw_binary_is_frameless(struct mw_binary *binary, uint64_t address);

#endif
