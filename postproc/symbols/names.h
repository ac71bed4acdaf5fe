/* Turns linker symbols into the names that programmers wrote. All return new strings. */
#ifndef MW_NAMES_H
#define MW_NAMES_H

/* Demangled (C++, Rust, Fortran modules), without parameters or the suffixes of compiler-made clones. */
char *mw_name_function(const char *symbol);

/* Demangled, without a symbol version or the counter that gcc adds to a function's static variable. */
char *mw_name_variable(const char *symbol);

/* The last component of a function's name, without template arguments: compilers agree on that much. */
char *mw_name_plain(const char *function);

/* Whether the symbol is the body of an OpenMP region. */
bool mw_name_is_outlined(const char *symbol);

#endif
