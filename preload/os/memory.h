/* The preload's own memory: zeroed, never from the host's heap. Every function returns nullptr when out of
 * it.
 */
#ifndef MW_OS_MEMORY_H
#define MW_OS_MEMORY_H

#include <stddef.h>

/* Costs memory only where it is touched. */
void *mw_map(size_t bytes);
/* The same, and all zero again in a forked child, even after a fork that runs no handlers. */
void *mw_map_wiped_on_fork(size_t bytes);
void mw_unmap(void *memory, size_t bytes);
/* Gives the pages back; they read as zero from then on. */
void mw_wipe(void *memory, size_t bytes);

/* Hands out pieces that are never freed. Start it at zero; it has one user at a time. */
struct mw_arena {
    char *next, *end;
};

void *mw_arena_take(struct mw_arena *arena, size_t bytes);
char *mw_arena_copy(struct mw_arena *arena, const char *text);

#endif
