/* Workers pin themselves in pairs to two CPUs, then use the pages of their partner and of the other pair. */
#include "team.h"

#include <sched.h>

static char *of_partner, *of_other_pair;

static void pin(int worker)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof(set), &set))
        abort();
    int cpu = 0;
    for (int earlier = worker / 2; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set) && !earlier--)
            break;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        abort();
}

static void fill(int worker)
{
    pin(worker);
    touch(of_partner + worker * PART_BYTES, PART_BYTES);
    touch(of_other_pair + worker * PART_BYTES, PART_BYTES);
}

static void work(int worker)
{
    pin(worker);
    use(of_partner + (worker ^ 1) * PART_BYTES, PART_BYTES);
    use(of_other_pair + (worker ^ 2) * PART_BYTES, PART_BYTES);
}

int main(void)
{
    of_partner = malloc(ARRAY_BYTES);
    of_other_pair = malloc(ARRAY_BYTES);
    run_team(fill);
    run_team(work);
    return 0;
}
