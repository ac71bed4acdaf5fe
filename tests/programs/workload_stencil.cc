// An OpenMP stencil with a phase of pure computation. The table is a small part of the run.
#include "workload.h"

#include <cmath>
#include <memory>
#include <vector>

constexpr long part_cells = SCALED(3 << 20);
constexpr int steps = 80;

static std::vector<float> make_table()
{
    return std::vector<float>(SCALED(12 << 20), 0.5F);
}

static std::unique_ptr<double[]> make_field()
{
    return std::unique_ptr<double[]>(new double[WORKERS * part_cells]);
}

static void smooth(double *cells)
{
    for (long i = 0; i < part_cells - 2; i++)
        cells[i] = (cells[i] + cells[i + 1] + cells[i + 2]) * 0.33;
}

static void weigh(const std::vector<float> &table, float limit)
{
    uint64_t heavy = 0;
    for (size_t i = 0; i < table.size(); i += 4)
        heavy += table[i] > limit;
    sink = heavy;
}

static void react(double level)
{
    for (int i = 0; i < 400000; i++)
        level = std::sqrt(level + i);
    sink = uint64_t(level);
}

int main()
{
    auto table = make_table();
    auto field = make_field();
    make_scratch();
    make_extra();
#pragma omp parallel for num_threads(WORKERS) schedule(static) if (!has_fault(SERIAL_INIT))
    for (long i = 0; i < WORKERS * part_cells; i++)
        field[i] = double(i);

    for (int step = 0; step < steps; step++) {
#pragma omp parallel for num_threads(WORKERS) schedule(static)
        for (int worker = 0; worker < WORKERS; worker++) {
            smooth(&field[worker * part_cells]);
            for (int pass = 0; pass < TABLE_PASSES; pass++)
                weigh(table, float(step + pass));
            react(step);
            use_scratch(worker);
            use_extra();
        }
    }
}
