/* The main thread writes one byte in every 2 MiB of two arrays. That places all of the one with huge pages.
 */
#include "team.h"

#include <sys/mman.h>

static char *huge, *small;

static void work(int worker)
{
    touch(huge + worker * PART_BYTES, PART_BYTES);
    touch(small + worker * PART_BYTES, PART_BYTES);
    use(huge + worker * PART_BYTES, PART_BYTES);
    use(small + worker * PART_BYTES, PART_BYTES);
}

int main(void)
{
    huge = aligned_alloc(HUGE_PAGE_BYTES, ARRAY_BYTES);
    small = aligned_alloc(HUGE_PAGE_BYTES, ARRAY_BYTES);
    madvise(huge, ARRAY_BYTES, MADV_HUGEPAGE);
    madvise(small, ARRAY_BYTES, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < ARRAY_BYTES; at += HUGE_PAGE_BYTES) {
        touch(huge + at, 1);
        touch(small + at, 1);
    }
    run_team(work);
    return 0;
}
