/* Workers read their part of a remote array, but nearly all their time goes to arithmetic. */
#include "crew.h"

#define OPTIONS (4 * MIB)

static uint64_t *options;

static void price(int worker)
{
    size_t part = OPTIONS / workers;
    uint64_t state = worker;
    FOR_CREW_MS (400) {
        for (int i = 0; i < 100; i++) {
            size_t at = worker * part + random_below(&state, part);
            state += options[at];
        }
        for (int i = 0; i < 1000000; i++)
            state = (state ^ state >> 7) * 2862933555777941757u;
    }
    keep(state);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    options = malloc(OPTIONS * sizeof(*options));
    fill(options, OPTIONS * sizeof(*options));
    run_crew(price);
    free(options);
    return 0;
}
