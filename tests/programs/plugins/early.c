/* Its constructor runs before the preload's. */
#include "../scenario.h"

#include <libintl.h>

int early_threads_run;

static APART void *early_block(void *unused)
{
    void *block = keep(malloc(4096));
    hammer_for(block, 4096, 0.08);
    free(block);
    early_threads_run++;
    return unused;
}

__attribute__((constructor)) static void start_early(void)
{
    /* The first makes the first allocation of the process, under a lock that the second needs. */
    bindtextdomain("early", "/one");
    bindtextdomain("early", "/two");
    join(spawn(early_block, nullptr));
}
