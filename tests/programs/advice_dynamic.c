/* Workers draw chunks of an array from a common counter, so that a chunk has a new user in each pass. */
#include "crew.h"

#define CHUNKS 251
#define CHUNK_WORDS ((size_t)32768)

static uint64_t *cells, next_chunk;

static void fill_some(int worker)
{
    for (size_t chunk = worker; chunk < CHUNKS; chunk += workers)
        fill(cells + chunk * CHUNK_WORDS, CHUNK_WORDS * sizeof(*cells));
}

static void update(int worker)
{
    FOR_CREW_MS (500) {
        uint64_t *chunk = cells + __atomic_fetch_add(&next_chunk, 1, __ATOMIC_RELAXED) % CHUNKS * CHUNK_WORDS;
        for (size_t i = 0; i < CHUNK_WORDS; i++)
            chunk[i * 4099 % CHUNK_WORDS] += worker;
    }
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    cells = malloc(CHUNKS * CHUNK_WORDS * sizeof(*cells));
    if (fixed)
        run_crew(fill_some);
    else
        fill(cells, CHUNKS * CHUNK_WORDS * sizeof(*cells));
    run_crew(update);
    return 0;
}
