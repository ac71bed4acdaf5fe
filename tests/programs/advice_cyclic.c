/* Workers take turns of 25 pages through an array that one thread filled. */
#include "crew.h"

#define TURN ((size_t)25 * 512)
#define TURNS 600

static uint64_t *cells;

static void fill_turns(int worker)
{
    for (size_t turn = worker; turn < TURNS; turn += workers)
        fill(cells + turn * TURN, TURN * sizeof(*cells));
}

static void update(int worker)
{
    FOR_CREW_MS (400)
        for (size_t turn = worker; turn < TURNS; turn += workers)
            for (size_t i = turn * TURN; i < (turn + 1) * TURN; i += 8)
                cells[i] = cells[i] * 3 + 1;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    cells = malloc(TURNS * TURN * sizeof(*cells));
    if (fixed)
        run_crew(fill_turns);
    else
        fill(cells, TURNS * TURN * sizeof(*cells));
    run_crew(update);
    free(cells);
    return 0;
}
