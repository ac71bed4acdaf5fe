/* A matrix is a block for each row, of uneven lengths. Workers take every Nth row. */
#include "crew.h"

#define ROWS 3000

static float *rows[ROWS];
static size_t lengths[ROWS];

static void scale(int worker)
{
    FOR_CREW_MS (500)
        for (int row = worker; row < ROWS; row += workers)
            for (size_t i = 0; i < lengths[row]; i += 16)
                rows[row][i] += 1;
}

int main(int argc, char **argv)
{
    uint64_t state = 1;
    read_arguments(argc, argv);
    for (int row = 0; row < ROWS; row++) {
        lengths[row] = 2000 + random_below(&state, 6000);
        rows[row] = malloc(lengths[row] * sizeof(float));
        fill(rows[row], lengths[row] * sizeof(float));
    }
    run_crew(scale);
    return 0;
}
