/* PageRank: workers read all of one array and overwrite their parts of another, and the two change places. */
#include "crew.h"

#define VERTICES (2 * MIB)
#define ROUNDS 8

static double *ranks[2];
static int degree;

__attribute__((noinline)) static void pull(const double *from, double *to, size_t first, size_t end)
{
    uint64_t state = first;
    for (size_t vertex = first; vertex < end; vertex++) {
        double sum = 0;
        for (int edge = 0; edge < degree; edge++)
            sum += from[random_below(&state, VERTICES)];
        to[vertex] = 0.15 + 0.85 * sum / degree; /* the store */
    }
}

static void iterate(int worker)
{
    for (int round = 0; round < ROUNDS; round++)
        pull(ranks[round % 2], ranks[!(round % 2)], VERTICES * worker / workers,
             VERTICES * (worker + 1) / workers);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    degree = 4 * workers;
    ranks[0] = calloc(VERTICES, sizeof(double));
    ranks[1] = calloc(VERTICES, sizeof(double));
    fill(ranks[0], VERTICES * sizeof(double));
    fill(ranks[1], VERTICES * sizeof(double));
    run_crew(iterate);
    return 0;
}
