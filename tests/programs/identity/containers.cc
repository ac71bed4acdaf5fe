// C++ allocations, each known to the test by its size in KiB.
#include <memory>
#include <vector>

namespace sim
{

void *volatile kept;

template <typename Cell> struct Grid {
    std::vector<Cell> cells;

    void grow(size_t bytes)
    {
        cells.resize(bytes / sizeof(Cell));
        kept = cells.data();
    }
};

class Solver
{
  public:
    Solver();

  private:
    std::unique_ptr<double[]> residual;
};

Solver::Solver() : residual(new double[256])
{
    kept = residual.get();
}

} // namespace sim

int main()
{
    sim::Grid<unsigned long> grid;
    grid.grow(1024);
    sim::Solver solver;
    std::vector<char> buffer(3072);
    sim::kept = buffer.data();
    auto task = [] {
        auto owned = std::make_unique<char[]>(4096);
        sim::kept = owned.get();
    };
    task();
}
