/* Threads made anew in each phase. One array keeps its workers; the other's parts move on by one a phase. */
#include "team.h"

#define PHASES 3

static char *staying, *rotating;
static int phase;

static void fill(int worker)
{
    touch(staying + worker * PART_BYTES, PART_BYTES);
    touch(rotating + worker * PART_BYTES, PART_BYTES);
}

static void step(int worker)
{
    use_briefly(staying + worker * PART_BYTES, PART_BYTES, PHASES);
    use_briefly(rotating + (worker + 1 + phase) % WORKERS * PART_BYTES, PART_BYTES, PHASES);
}

int main(void)
{
    staying = malloc(ARRAY_BYTES);
    rotating = malloc(ARRAY_BYTES);
    run_team(fill);
    for (phase = 0; phase < PHASES; phase++)
        run_team(step);
    return 0;
}
