/* Each worker rewrites a 32 KiB tile of its own, in an array that one thread filled. */
#include "crew.h"

#define TILE_WORDS ((size_t)4096)

static uint64_t *tiles;

static void smooth(int worker)
{
    uint64_t *mine = tiles + worker * TILE_WORDS;
    FOR_CREW_MS (300)
        for (size_t i = 1; i < 100 * TILE_WORDS; i++)
            mine[i % TILE_WORDS] += mine[(i - 1) % TILE_WORDS] >> 1;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    tiles = malloc(workers * TILE_WORDS * sizeof(*tiles));
    fill(tiles, workers * TILE_WORDS * sizeof(*tiles));
    run_crew(smooth);
    free(tiles);
    return 0;
}
