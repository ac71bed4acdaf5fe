// A wave runs along a string, computed by an OpenMP loop. std::vector's constructor zeroes every element on
// the main thread, so all pages lie on that thread's node, although the loop that fills them is parallel.
//
//   stencil          the fault
//   stencil fixed    the memory is left untouched until the parallel loop fills it
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

constexpr long length = 16 << 20;
constexpr int steps = 100;

static double simulate(double *now, double *next)
{
#pragma omp parallel for schedule(static)
    for (long i = 0; i < length; i++)
        now[i] = next[i] = double(i % 100);

    for (int step = 0; step < steps; step++) {
#pragma omp parallel for schedule(static)
        for (long i = 1; i < length - 1; i++)
            next[i] = now[i - 1] + now[i + 1] - next[i];
        std::swap(now, next);
    }
    return now[length / 2];
}

static double with_vectors()
{
    std::vector<double> now(length);
    std::vector<double> next(length);
    return simulate(now.data(), next.data());
}

static double with_untouched_memory()
{
    std::unique_ptr<double[]> now(new double[length]);
    std::unique_ptr<double[]> next(new double[length]);
    return simulate(now.get(), next.get());
}

int main(int argc, char **argv)
{
    bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
    std::printf("height in the middle: %.3f\n", fixed ? with_untouched_memory() : with_vectors());
}
