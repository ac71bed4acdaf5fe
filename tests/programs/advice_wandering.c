/* Each worker fills its buffer on one CPU and then, unless fixed, uses it from another. */
#include "crew.h"

#include <sched.h>

#define WORDS (2 * MIB)

static int cpus[2];

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        abort();
}

static void count(int worker)
{
    uint64_t *mine = malloc(WORDS * sizeof(*mine)), state = worker;
    move_to(cpus[worker % 2]);
    /* A thread's CPUs are looked at now and then, not at every sample. */
    nanosleep(&(struct timespec){ .tv_nsec = 300000000 }, nullptr);
    fill(mine, WORDS * sizeof(*mine));
    nanosleep(&(struct timespec){ .tv_nsec = 300000000 }, nullptr);
    move_to(cpus[(worker + !fixed) % 2]);
    FOR_CREW_MS (400)
        for (int i = 0; i < 10000; i++)
            mine[random_below(&state, WORDS)]++;
    keep((uintptr_t)mine);
    free(mine);
}

int main(int argc, char **argv)
{
    cpu_set_t allowed;
    read_arguments(argc, argv);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    run_crew(count);
    return 0;
}
