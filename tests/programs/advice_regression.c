/* Workers sum into their own 40-byte entries of one heap array, as Phoenix's linear regression does. */
#include "crew.h"

struct sums {
    volatile long x, y, xx, yy, xy;
};

static char *entries;

static void add_up(int worker)
{
    struct sums *mine = (struct sums *)(entries + worker * (fixed ? 128 : sizeof(*mine)));
    FOR_CREW_MS (400)
        for (long i = 0; i < 100000; i++) {
            long x = i & 255, y = i >> 9;
            mine->x += x;
            mine->y += y;
            mine->xx += x * x;
            mine->yy += y * y;
            mine->xy += x * y;
        }
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    entries = calloc(workers, 128);
    run_crew(add_up);
    free(entries);
    return 0;
}
