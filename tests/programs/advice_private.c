/* The first thread allocates and fills one buffer for each worker. */
#include "crew.h"

#define WORDS MIB

static uint64_t *buffers[MOST_WORKERS];

static void make_buffer(int worker)
{
    buffers[worker] = malloc(WORDS * sizeof(uint64_t));
    fill(buffers[worker], WORDS * sizeof(uint64_t));
}

static void count(int worker)
{
    if (fixed)
        make_buffer(worker);
    uint64_t *mine = buffers[worker], state = worker;
    FOR_CREW_MS (400)
        for (int i = 0; i < 10000; i++)
            mine[random_below(&state, WORDS)]++;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    for (int worker = 0; worker < workers && !fixed; worker++)
        make_buffer(worker);
    run_crew(count);
    return 0;
}
