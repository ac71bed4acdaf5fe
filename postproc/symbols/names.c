#include "symbols/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

#define MOST_CUT_BYTES 1024

/* libiberty cannot read all C++20 constraints. They lie in template arguments, which the name can do without.
 */
static char *demangle_before_arguments(const char *symbol)
{
    char *demangled = nullptr;
    for (int cut = (int)strnlen(symbol, MOST_CUT_BYTES); cut > 0 && !demangled; cut--) {
        g_autofree char *closed = symbol[cut] == 'I' ? g_strdup_printf("%.*sE", cut, symbol) : nullptr;
        demangled = closed ? cplus_demangle(closed, DMGL_GNU_V3) : nullptr;
    }
    return demangled;
}

static char *demangle(const char *symbol)
{
    char *demangled = symbol[0] == '_' ? cplus_demangle(symbol, DMGL_AUTO) : nullptr;
    if (!demangled && g_str_has_prefix(symbol, "_Z"))
        demangled = demangle_before_arguments(symbol);
    char *name = g_strdup(demangled ? demangled : symbol);
    free(demangled);
    return name;
}

/* Rust's older mangling has dots of its own, and ends in a hash. */
static const char *suffix_of(const char *symbol)
{
    const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : nullptr;
    const char *from = hash ? hash : symbol + (*symbol != '\0');
    return from + strcspn(from, ".@");
}

char *mw_name_function(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, suffix_of(symbol) - symbol);
    const char *in_module = g_str_has_prefix(bare, "__") ? strstr(bare + 2, "_MOD_") : nullptr;
    if (in_module)
        return g_strdup_printf("%.*s::%s", (int)(in_module - bare - 2), bare + 2,
                               in_module + strlen("_MOD_"));
    return demangle(bare);
}

char *mw_name_variable(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol, "@"));
    char *private_copy = strstr(bare, ".lto_priv.");
    if (private_copy)
        *private_copy = '\0';
    for (char *dot; (dot = strrchr(bare, '.')) && dot > bare && !dot[1 + strspn(dot + 1, "0123456789")];)
        *dot = '\0';
    return demangle(bare);
}

char *mw_name_plain(const char *function)
{
    GString *plain = g_string_new(nullptr);
    int depth = 0;
    for (const char *at = function; *at; at++) {
        if (!depth && !plain->len && g_str_has_prefix(at, "operator")) {
            g_string_append_len(plain, at, (gssize)strcspn(at, "<"));
            break;
        }
        if (strchr("<([", *at))
            depth++;
        else if (strchr(">)]", *at))
            depth -= depth > 0;
        else if (!depth && *at == ':')
            g_string_truncate(plain, 0);
        else if (!depth)
            g_string_append_c(plain, *at);
    }
    return g_string_free(plain, FALSE);
}

bool mw_name_is_outlined(const char *symbol)
{
    return strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_outlined") ||
           strstr(symbol, ".omp_task_entry");
}
