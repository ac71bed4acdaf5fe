/* Its constructor runs before the preload's. */
#include "../scenario.h"

int early_threads_run;

static APART void *early_block(void *unused)
{
    void *block = keep(malloc(4096));
    hammer_for(block, 4096, 0.02);
    free(block);
    early_threads_run++;
    return unused;
}

__attribute__((constructor)) static void start_early(void)
{
    join(spawn(early_block, NULL));
}
