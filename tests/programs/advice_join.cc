/* The first thread builds a hash table of small nodes, which all workers probe. */
#include "crew.h"

#include <unordered_map>

static const size_t keys = 1200000;
static std::unordered_map<uint64_t, uint64_t> *prices;

static void probe(int worker)
{
    uint64_t state = worker, total = 0;
    FOR_CREW_MS (500)
        for (int i = 0; i < 10000; i++)
            total += prices->find(random_below(&state, keys))->second;
    keep(total);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    prices = new std::unordered_map<uint64_t, uint64_t>(keys);
    for (size_t key = 0; key < keys; key++)
        (*prices)[key] = key;
    run_crew(probe);
}
