/* Sleeps until the drain thread is idle, then touches three rings' worth of old pages with no call that could
 * warn it. */
#include "scenario.h"

#include <sys/mman.h>

#define ROUNDS 4
#define PAGES 12000l

int main(void)
{
    char *pages = mmap(nullptr, PAGES << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, PAGES << 12, MADV_NOHUGEPAGE);
    for (int round = 0; round < ROUNDS; round++) {
        usleep(200000 + 17000 * round);
        for (long i = 0; i < PAGES; i++)
            pages[i << 12] = 1;
        madvise(pages, PAGES << 12, MADV_DONTNEED);
    }
    printf("%ld\n", ROUNDS * PAGES);
    return 0;
}
