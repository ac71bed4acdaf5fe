/* A table is written once, then read by all. Fixed, each worker reads a copy. */
#include "crew.h"

#define WORDS (3 * MIB)

static uint64_t *table;

static void look_up(int worker)
{
    uint64_t *copy = fixed ? memcpy(malloc(WORDS * sizeof(*table)), table, WORDS * sizeof(*table)) : nullptr;
    const uint64_t *mine = fixed ? copy : table;
    uint64_t state = worker;
    FOR_CREW_MS (400)
        for (int i = 0; i < 10000; i++) {
            size_t at = random_below(&state, WORDS);
            state += mine[at];
        }
    keep(state);
    free(copy);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    table = malloc(WORDS * sizeof(*table));
    for (size_t i = 0; i < WORDS; i++)
        table[i] = i * i;
    run_crew(look_up);
    free(table);
    return 0;
}
