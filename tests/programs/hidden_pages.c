/*
 * Reads, on node 0, memory that is bound to node 2, and keeps making it inaccessible in between. NUMA
 * balancing marks pages in the same way, and some kernels' move_pages then reports them as absent.
 */
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORDS (1u << 20)
#define BYTES (WORDS * sizeof(uint64_t))

__attribute__((noinline)) static uint64_t *map_far(void)
{
    unsigned long node_2 = 1 << 2;
    uint64_t *words = mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED || syscall(SYS_mbind, words, BYTES, MPOL_BIND, &node_2, 64, 0))
        _exit(1);
    return memset(words, 1, BYTES);
}

int main(void)
{
    cpu_set_t cpu_0;
    CPU_ZERO(&cpu_0);
    CPU_SET(0, &cpu_0);
    sched_setaffinity(0, sizeof(cpu_0), &cpu_0);
    volatile uint64_t *words = map_far();
    uint64_t state = 1;
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 200000; i++)
            state = state * 6364136223846793005u + words[(state >> 32) % WORDS];
        mprotect((void *)words, BYTES, PROT_NONE);
        usleep(30000);
        mprotect((void *)words, BYTES, PROT_READ);
    }
    return 0;
}
