/* Writes once to each page of a global, a private mapping and a shared one, the last from a child. */
#include <stddef.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE_BYTES 4096

static alignas(PAGE_BYTES) char big_table[300 * PAGE_BYTES];

static void touch(volatile char *start, size_t pages)
{
    madvise((void *)start, pages * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        start[i * PAGE_BYTES] = 1;
}

static char *map(size_t pages, int flags)
{
    return mmap(nullptr, pages * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

/* With an argument, it first waits for a byte of input. */
int main(int argc, char **argv)
{
    if (argc > 1 && read(STDIN_FILENO, argv[1], 1) != 1)
        return 1;
    touch(big_table, 300);
    touch(map(200, MAP_PRIVATE), 200);
    touch(map(150, MAP_PRIVATE), 150); /* the kernel merges this one with its neighbour */
    char *shared = map(100, MAP_SHARED);
    if (fork() == 0)
        touch(shared, 100);
    wait(nullptr);
    return 0;
}
