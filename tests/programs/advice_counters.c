/* Each worker has a counter of its own, next to the others'. */
#include "crew.h"

/* Long, since a thread that often reads its CPU clock can miss the ticks that drive the signal source. */
#define ROUND 20000000

static alignas(64) volatile uint64_t counters[MOST_WORKERS * 8];

static void count(int worker)
{
    volatile uint64_t *mine = &counters[fixed ? worker * 8 : worker];
    FOR_CREW_MS (300)
        for (int i = 0; i < ROUND; i++)
            ++*mine; /* the culprit */
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    run_crew(count);
    return 0;
}
