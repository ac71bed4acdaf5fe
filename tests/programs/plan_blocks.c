/*
 * Allocates in every way that a plan can place, and prints the kernel's policy for the pages inside and
 * around each block: "d" for the default, "i" for interleaving, and so on. Four workers use what it
 * allocates.
 */
#include "crew.h"

#include <malloc.h>
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES (16 * MIB)
#define PAGE 4096
#define APART __attribute__((noinline))

static char variable[BYTES];
static char *blocks[5];
static int milliseconds, allowed_at_first, allowed[4], cpu[4];

static char policy_at(const char *address)
{
    int mode = 0;
    if (get_mempolicy(&mode, nullptr, 0, (void *)address, MPOL_F_ADDR))
        return '-';
    return "dpbil?"[mode < 5 ? mode : 5];
}

/* The page before the first whole one, the first and last whole ones, and the page after. */
static void print_policies(const char *name, const char *start, size_t bytes)
{
    const char *first = start + -(uintptr_t)start % PAGE,
               *end = start + bytes - (uintptr_t)(start + bytes) % PAGE;
    printf("%s %c%c%c%c\n", name, policy_at(first - 1), policy_at(first), policy_at(end - 1), policy_at(end));
}

static APART char *from_malloc(void)
{
    char *block = malloc(BYTES);
    keep(0);
    return block;
}

static APART char *from_memalign(void)
{
    void *block = nullptr;
    return posix_memalign(&block, 64, BYTES) ? nullptr : block;
}

static APART char *from_mmap(void)
{
    char *block = mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    keep(0);
    return block;
}

static void print_nodes(const char *name, const char *start)
{
    printf("%s on", name);
    for (size_t third = 0; third < 3; third++) {
        int node = -1;
        get_mempolicy(&node, nullptr, 0, (void *)(start + BYTES / 6 + third * BYTES / 3),
                      MPOL_F_NODE | MPOL_F_ADDR);
        printf(" %d", node);
    }
    printf("\n");
}

static int cpus_allowed(void)
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof(set), &set);
    return CPU_COUNT(&set);
}

static void update(int worker)
{
    allowed[worker] = cpus_allowed();
    cpu[worker] = sched_getcpu();
    uint64_t state = worker;
    FOR_CREW_MS (milliseconds)
        for (int kind = 0; kind < 5; kind++) {
            char *block = blocks[kind];
            for (int i = 0; i < 2000; i++)
                __atomic_add_fetch(&block[random_below(&state, BYTES)], 1, __ATOMIC_RELAXED);
        }
}

static void allocate_again(void)
{
    char *other = from_malloc();
    print_policies("other-caller", other, BYTES);
    free(other);
}

static void recycle(void)
{
    blocks[0] = realloc(blocks[0], 2 * BYTES);
    print_policies("resized", blocks[0], 2 * BYTES);
    const char *volatile freed = blocks[1];
    free(blocks[1]);
    print_policies("freed", freed, BYTES); /* NOLINT(clang-analyzer-unix.Malloc): only its address is used */
    printf("remapped %d\n", mremap(blocks[2], BYTES, 4 * BYTES, MREMAP_MAYMOVE) != MAP_FAILED);
    fflush(stdout);
    if (!fork()) {
        freed = blocks[4];
        free(blocks[4]);
        print_policies("freed-in-child", freed, BYTES); /* NOLINT(clang-analyzer-unix.Malloc) */
        printf("cpus: first %d, workers %d %d %d %d, child %d; workers on %d %d %d\n", allowed_at_first,
               allowed[0], allowed[1], allowed[2], allowed[3], cpus_allowed(), cpu[0], cpu[1], cpu[2]);
        exit(0);
    }
    wait(nullptr);
}

int main(int argc, char **argv)
{
    static const char *const names[] = { "malloc", "memalign", "mmap", "global", "calloc" };
    workers = 4;
    allowed_at_first = cpus_allowed();
    milliseconds = argc > 1 ? atoi(argv[1]) : 0;
    /* Blocks then lie side by side in the heap, which keeps their pages after a free. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    blocks[0] = from_malloc();
    blocks[1] = from_memalign();
    blocks[2] = from_mmap();
    blocks[3] = variable;
    blocks[4] = calloc(1, BYTES);
    for (int i = 0; i < 5; i++) {
        fill(blocks[i], BYTES);
        print_policies(names[i], blocks[i], BYTES);
        print_nodes(names[i], blocks[i]);
    }
    run_crew(update);
    allocate_again();
    recycle();
    return 0;
}
