/* Built twice, to the same layout under different names, so that one loads where the other was. */
#include "../scenario.h"

#include <dlfcn.h>

#ifndef TWIN
#define TWIN one
#endif
#define JOINED(prefix, name) prefix##name
#define NAMED(prefix, name) JOINED(prefix, name)

static char NAMED(table_, TWIN)[65536];
static thread_local char plugin_local[4096];

static APART void *NAMED(block_of_, TWIN)(void)
{
    return keep(malloc(8192));
}

void plugin_work(double seconds)
{
    void *block = NAMED(block_of_, TWIN)();
    keep(plugin_local);
    hammer_for(block, 8192, seconds);
    hammer_for(NAMED(table_, TWIN), 65536, seconds);
    free(block);
}

void plugin_free(void *block)
{
    free(block);
}

/* Only this library's own search path leads there. */
void *plugin_load_sibling(void)
{
    return keep(dlopen("libunwinding.so", RTLD_NOW));
}
