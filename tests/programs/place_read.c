/* Buffers whose first touch is inside a system call, where an ordinary user sees no page fault. */
#include "team.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char *read_by_main, *read_by_workers, *populated;

static void work(int worker)
{
    FILE *zeros = fopen("/dev/zero", "r");
    if (!zeros || fread(read_by_workers + worker * PART_BYTES, PART_BYTES, 1, zeros) != 1)
        abort();
    fclose(zeros);
    use(read_by_main + worker * PART_BYTES, PART_BYTES);
    use(read_by_workers + worker * PART_BYTES, PART_BYTES);
    use(populated + worker * PART_BYTES, PART_BYTES);
}

int main(void)
{
    read_by_main = malloc(ARRAY_BYTES);
    read_by_workers = malloc(ARRAY_BYTES);
    populated =
        mmap(nullptr, ARRAY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    int zeros = open("/dev/zero", O_RDONLY);
    for (size_t done = 0; done < ARRAY_BYTES;) {
        ssize_t got = read(zeros, read_by_main + done, ARRAY_BYTES - done);
        if (got <= 0)
            abort();
        done += got;
    }
    run_team(work);
    return 0;
}
