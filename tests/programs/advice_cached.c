/* All workers read a large remote table, but only its first 256 KiB. */
#include "crew.h"

static uint64_t *table;

static void look_up(int worker)
{
    uint64_t state = worker;
    FOR_CREW_MS (300)
        for (int i = 0; i < 100000; i++) {
            size_t at = random_below(&state, 32768);
            state += table[at];
        }
    keep(state);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    table = malloc(64 * MIB);
    fill(table, 64 * MIB);
    run_crew(look_up);
    free(table);
    return 0;
}
