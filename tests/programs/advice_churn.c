/* Workers allocate, use and free small blocks of their own. */
#include "crew.h"

#define LIVE 64

static void churn(int worker)
{
    uint64_t *live[LIVE] = { 0 }, state = worker;
    FOR_CREW_MS (300)
        for (int i = 0; i < 1000; i++) {
            size_t at = random_below(&state, LIVE), words = 1 + random_below(&state, 40);
            free(live[at]);
            live[at] = calloc(words, sizeof(uint64_t));
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the block that this one replaces was freed */
            for (size_t j = 0; j < 4 * words; j++)
                ((volatile uint64_t *)live[at])[j / 4] += j;
        }
    for (int i = 0; i < LIVE; i++)
        free(live[i]);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    for (int phase = 0; phase < 2; phase++)
        run_crew(churn);
    return 0;
}
