/* All workers add to the same few counters. */
#include "crew.h"

static uint64_t bins[16];

static void count(int worker)
{
    uint64_t state = worker;
    FOR_CREW_MS (300)
        for (int i = 0; i < 10000; i++)
            __atomic_add_fetch(&bins[random_below(&state, 16)], 1, __ATOMIC_RELAXED);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    run_crew(count);
    return 0;
}
