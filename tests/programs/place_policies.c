/* Each worker fills its own part of three arrays, and a memory policy overrules that for two of them. */
#include "team.h"

#include <numa.h>
#include <numaif.h>

static char *interleaved, *bound, *local;

static void work(int worker)
{
    char *arrays[] = { interleaved, bound, local };
    for (int i = 0; i < 3; i++) {
        touch(arrays[i] + worker * PART_BYTES, PART_BYTES);
        use(arrays[i] + worker * PART_BYTES, PART_BYTES);
    }
}

int main(void)
{
    unsigned long node_0 = 1;
    interleaved = numa_alloc_interleaved(ARRAY_BYTES);
    bound = aligned_alloc(HUGE_PAGE_BYTES, ARRAY_BYTES);
    local = numa_alloc_local(ARRAY_BYTES);
    if (!interleaved || !local || mbind(bound, ARRAY_BYTES, MPOL_BIND, &node_0, 8 * sizeof(node_0), 0))
        abort();
    run_team(work);
    return 0;
}
