/* Workers have parts of growing length in a static array that one thread filled. */
#include "crew.h"

#define WORDS (6 * MIB)

static uint32_t field[2 * WORDS];

static size_t start_of(int worker)
{
    return 2 * WORDS * worker / workers * (workers + worker) / workers / 2;
}

static void fill_part(int worker)
{
    fill(field + start_of(worker), (start_of(worker + 1) - start_of(worker)) * sizeof(*field));
}

static void relax(int worker)
{
    size_t first = start_of(worker), length = start_of(worker + 1) - first;
    uint64_t state = worker;
    FOR_CREW_MS (400)
        for (int i = 0; i < 10000; i++)
            field[first + random_below(&state, length)] ^= i;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    if (fixed)
        run_crew(fill_part);
    else
        fill(field, sizeof(field));
    run_crew(relax);
    keep((uintptr_t)field);
    return 0;
}
