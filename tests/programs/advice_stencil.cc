/* An OpenMP stencil on two grids, in which the first thread works too. */
#include "crew.h"

#include <memory>
#include <utility>

int main(int argc, char **argv)
{
    const long side = 2000;
    read_arguments(argc, argv);
    std::unique_ptr<double[]> now(new double[side * side]);
    std::unique_ptr<double[]> next(new double[side * side]);
#pragma omp parallel for num_threads(workers) if (fixed)
    for (long row = 0; row < side; row++)
        for (long at = row * side; at < (row + 1) * side; at++)
            now[at] = next[at] = (double)(at % 7);
    FOR_CREW_MS (500) {
#pragma omp parallel for num_threads(workers)
        for (long row = 1; row < side - 1; row++)
            for (long at = row * side + 1; at < (row + 1) * side - 1; at++)
                next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4;
        std::swap(now, next);
    }
    keep((uint64_t)now[side + 1]);
}
