/* Forked processes each work on a part of a shared segment that their parent filled. */
#include "crew.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES (48 * MIB)

static void work(unsigned char *mine, size_t bytes)
{
    uint64_t state = bytes;
    if (fixed)
        fill(mine, bytes);
    FOR_CREW_MS (500)
        for (int i = 0; i < 10000; i++)
            mine[random_below(&state, bytes)]++;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    unsigned char *segment = mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!fixed)
        fill(segment, BYTES);
    for (int worker = 0; worker < workers; worker++) {
        if (!fork()) {
            work(segment + BYTES / workers * worker, BYTES / workers);
            return 0;
        }
    }
    while (wait(nullptr) > 0)
        continue;
    return 0;
}
