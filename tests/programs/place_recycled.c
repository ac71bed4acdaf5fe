/*
 * Workers fill two arrays whose addresses the main thread has used before. malloc kept the pages of one, so
 * they stay on the main thread's node; those of the other went back to the kernel.
 */
#include "team.h"

#include <malloc.h>

static char *recycled, *fresh;

static void use_and_free(void)
{
    char *earlier = malloc(ARRAY_BYTES);
    touch(earlier, ARRAY_BYTES);
    free(earlier);
}

static void work(int worker)
{
    touch(recycled + worker * PART_BYTES, PART_BYTES);
    touch(fresh + worker * PART_BYTES, PART_BYTES);
    use(recycled + worker * PART_BYTES, PART_BYTES);
    use(fresh + worker * PART_BYTES, PART_BYTES);
}

int main(void)
{
    use_and_free();
    fresh = malloc(ARRAY_BYTES);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    use_and_free();
    recycled = malloc(ARRAY_BYTES);
    run_team(work);
    return 0;
}
