// An OpenMP team uses a vector, which its constructor fills on the main thread, and an array filled in
// parallel.
#include "team.h"

#include <memory>
#include <vector>

int main()
{
    std::vector<char> constructed(ARRAY_BYTES);
    std::unique_ptr<char[]> untouched(new char[ARRAY_BYTES]);
#pragma omp parallel for num_threads(WORKERS) schedule(static)
    for (int part = 0; part < WORKERS; part++)
        touch(&untouched[part * PART_BYTES], PART_BYTES);
    for (int round = 0; round < 10; round++) {
#pragma omp parallel for num_threads(WORKERS) schedule(static)
        for (int part = 0; part < WORKERS; part++) {
            use_briefly(&constructed[part * PART_BYTES], PART_BYTES, 10);
            use_briefly(&untouched[part * PART_BYTES], PART_BYTES, 10);
        }
    }
}
