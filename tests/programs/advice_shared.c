/* All workers read and write all of a table that one thread filled. */
#include "crew.h"

#include <numa.h>

#define WORDS (8 * MIB)

static uint64_t *table;

static void update(int worker)
{
    uint64_t state = worker;
    FOR_CREW_MS (500)
        for (int i = 0; i < 10000; i++) {
            size_t at = random_below(&state, WORDS);
            state += table[at];
            table[at] = state;
        }
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    table = fixed ? numa_alloc_interleaved(WORDS * sizeof(*table)) : malloc(WORDS * sizeof(*table));
    fill(table, WORDS * sizeof(*table));
    run_crew(update);
    return 0;
}
