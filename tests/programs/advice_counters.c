/* Each worker has a counter of its own, next to the others'. */
#include "crew.h"

static _Alignas(64) volatile uint64_t counters[MOST_WORKERS * 8];

static void count(int worker)
{
    volatile uint64_t *mine = &counters[fixed ? worker * 8 : worker];
    FOR_CREW_MS (300)
        for (int i = 0; i < 100000; i++)
            ++*mine; /* the culprit */
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    run_crew(count);
    return 0;
}
