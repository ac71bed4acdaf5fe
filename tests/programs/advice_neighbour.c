/* One worker writes a counter that lies beside a setting which the others only read. */
#include "crew.h"

static alignas(64) volatile uint64_t words[16];

static void work(int worker)
{
    volatile uint64_t *setting = &words[0], *progress = &words[fixed ? 8 : 1];
    uint64_t sum = 0;
    FOR_CREW_MS (400)
        for (int i = 0; i < 100000; i++) {
            if (worker)
                sum = sum * 3 + *setting;
            else
                __atomic_add_fetch(progress, 1, __ATOMIC_RELAXED);
        }
    keep(sum);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    run_crew(work);
    return 0;
}
