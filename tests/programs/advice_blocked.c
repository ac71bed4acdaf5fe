/* One thread shuffles each worker's part into a ring; workers made anew for each phase follow their own. */
#include "crew.h"

static uint32_t *ring;
static size_t part;

static void shuffle(int worker)
{
    uint32_t *mine = ring + worker * part;
    uint64_t state = worker;
    for (size_t i = 0; i < part; i += 16)
        mine[i] = i;
    for (size_t i = part / 16 - 1; i > 0; i--) {
        size_t other = 16 * random_below(&state, i);
        uint32_t held = mine[16 * i];
        mine[16 * i] = mine[other];
        mine[other] = held;
    }
}

static void chase(int worker)
{
    const uint32_t *mine = ring + worker * part;
    uint32_t at = 0;
    FOR_CREW_MS (150)
        for (int i = 0; i < 10000; i++)
            at = mine[at];
    keep(at);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    part = 96 * MIB / 64 / workers * 16;
    ring = calloc(96, MIB);
    if (fixed)
        run_crew(shuffle);
    for (int worker = 0; worker < workers && !fixed; worker++)
        shuffle(worker);
    for (int phase = 0; phase < 3; phase++)
        run_crew(chase);
    free(ring);
    return 0;
}
