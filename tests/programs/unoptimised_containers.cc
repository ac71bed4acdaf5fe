/* Built with -O0: workers read their own parts of two containers, through functions that are not inlined. */
#include "crew.h"

#include <memory>
#include <vector>

static const size_t WORDS = 12 * MIB;

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    static std::vector<int> list(WORDS);
    static std::unique_ptr<int[]> array(new int[WORDS]);
    fill(array.get(), WORDS * sizeof(int));
    run_crew([](int worker) {
        uint64_t state = worker, sum = 0;
        size_t part = WORDS / workers, first = part * worker;
        FOR_CREW_MS (400)
            for (int i = 0; i < 10000; i++)
                sum += list[first + random_below(&state, part)];
        FOR_CREW_MS (400)
            for (int i = 0; i < 10000; i++)
                sum += array[first + random_below(&state, part)];
        keep(sum);
    });
    return 0;
}
