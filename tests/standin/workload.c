/* workload SCENARIO L1 LOCAL REMOTE HITM STORE: scripted accesses, given the machine's data_src values. */
#include "standin.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_BYTES (1 << 20)
#define CROWD 511
#define TLB_HIT_BITS (0x7full << 26)
#define TLB_MISS_BITS (0x14ull << 26)
/* NOLINTBEGIN(bugprone-macro-parentheses): it defines a function */
#define SITE(name)                                                                                           \
    __attribute__((noinline)) static char *name(size_t bytes)                                                \
    {                                                                                                        \
        char *block = malloc(bytes);                                                                         \
        return block ? memset(block, 1, bytes) : nullptr;                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SITE(make_slow)
SITE(make_near)
SITE(make_cached)
SITE(make_contended)
SITE(make_old)
SITE(make_new)

/* One byte long, so that an instruction pointer that is off by one names the wrong function. */
void the_access(void);
__asm__(".text; .type the_access, @function; the_access: nop; .size the_access, 1;"
        ".type the_next, @function; the_next: ret; .size the_next, 1");

static struct standin_access cached, near, slow, contended, store;
char *kept;

static void access_block(struct standin_access access, const char *block, size_t bytes, unsigned count)
{
    usleep(50); /* samples right after a block's birth have no certain owner */
    for (unsigned i = 0; i < count; i++) {
        access.address = block + i * 4104ul % bytes;
        access.on_small_core = i % 2;
        memwatch_standin_access(&access);
    }
}

/* What a source must leave out: IBS tags other operations, and without a filter the kernel's too. */
static void make_noise(const char *block)
{
    struct standin_access in_kernel = slow, no_access = { .ip = slow.ip };
    in_kernel.in_kernel = true;
    access_block(in_kernel, block, BLOCK_BYTES, 50);
    memwatch_standin_burst(&no_access, 50);
}

static void *use_far_memory(void *block)
{
    struct standin_access tlb_miss = slow;
    tlb_miss.data_src = (slow.data_src & ~TLB_HIT_BITS) | TLB_MISS_BITS;
    tlb_miss.latency = 900;
    access_block(slow, block, BLOCK_BYTES, 160);
    access_block(tlb_miss, block, BLOCK_BYTES, 40);
    make_noise(block);
    memwatch_standin_totals(0, 8000000);
    return nullptr;
}

static void levels(void)
{
    char *blocks[] = { make_slow(BLOCK_BYTES), make_near(BLOCK_BYTES), make_cached(BLOCK_BYTES),
                       make_contended(64) };
    pthread_t worker;
    pthread_create(&worker, nullptr, use_far_memory, blocks[0]);
    pthread_join(worker, nullptr);
    access_block(near, blocks[1], BLOCK_BYTES, 300);
    access_block(cached, blocks[2], BLOCK_BYTES, 400);
    access_block(store, blocks[2], BLOCK_BYTES, 100);
    access_block(contended, blocks[3], 64, 60);
    memwatch_standin_totals(1000000, 0);
    memwatch_standin_totals(3000000, 0);
    for (size_t i = 0; i < sizeof(blocks) / sizeof(*blocks); i++)
        free(blocks[i]);
}

/* The short records come first, so that samples straddle the ring's end. */
static void wrap(void)
{
    char *block = make_slow(BLOCK_BYTES);
    memwatch_standin_trouble(7);
    access_block(slow, block, BLOCK_BYTES, 7000);
    free(block);
}

static void loss(void)
{
    char *block = make_slow(BLOCK_BYTES);
    slow.address = block;
    memwatch_standin_burst(&slow, 10000);
    memwatch_standin_access(&slow); /* brings word of the loss */
    free(block);
}

/* A thousand samples of a block arrive after another block has taken its place. */
static void late_batch(size_t bytes)
{
    for (int i = 0; i < 2; i++) /* glibc moves a size from mmap to its heap once such a block is freed */
        free(make_cached(bytes));
    char *old = make_old(bytes);
    uintptr_t place = (uintptr_t)old;
    access_block(slow, old, bytes, 1000);
    free(old);
    char *fresh = make_new(bytes);
    if ((uintptr_t)fresh != place)
        abort();
    memwatch_standin_switch();
    access_block(near, fresh, bytes, 200);
    kept = fresh; /* its samples are still held back at exit */
}

static void late_small(void)
{
    late_batch(64);
}

static void late_medium(void)
{
    late_batch(8192);
}

static void late_large(void)
{
    late_batch(BLOCK_BYTES);
}

/* Each block is replaced right after its access, and before the interrupt that dates the sample. */
static void churn(void)
{
    const uint64_t skid_ns = 2000;
    for (int i = 0; i < 300; i++) {
        char *old = make_old(64);
        struct timespec now;
        usleep(20);
        clock_gettime(CLOCK_MONOTONIC, &now);
        slow.ns = now.tv_sec * 1000000000ul + now.tv_nsec + skid_ns;
        slow.ticks = __builtin_ia32_rdtsc();
        slow.address = old;
        free(old);
        char *fresh = make_new(64);
        if (fresh != slow.address)
            abort();
        memwatch_standin_access(&slow);
        free(fresh);
    }
}

static pthread_barrier_t all_alive;

static void *join_crowd(void *block)
{
    pthread_barrier_wait(&all_alive);
    access_block(slow, block, BLOCK_BYTES, 1);
    return nullptr;
}

static void crowd(void)
{
    pthread_t threads[CROWD];
    char *block = make_slow(BLOCK_BYTES);
    pthread_barrier_init(&all_alive, nullptr, CROWD);
    for (int i = 0; i < CROWD; i++)
        if (pthread_create(&threads[i], nullptr, join_crowd, block))
            abort();
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], nullptr);
    free(block);
}

static int count_event_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[64] = "";
        int fd = dirfd(folder);
        if (fd >= 0 && readlinkat(fd, entry->d_name, target, sizeof(target) - 1) > 0)
            count += strstr(target, "standin") != nullptr && strstr(target, "memfd");
    }
    if (folder)
        closedir(folder);
    return count;
}

static void family(void)
{
    char *block = make_slow(BLOCK_BYTES);
    bool is_child = fork() == 0;
    wait(nullptr);
    access_block(slow, block, BLOCK_BYTES, is_child ? 30 : 50);
    memwatch_standin_switch();
    printf("%d\n", count_event_descriptors());
    free(block);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        { "levels", levels },
        { "wrap", wrap },
        { "loss", loss },
        { "family", family },
        { "late-small", late_small },
        { "late-medium", late_medium },
        { "late-large", late_large },
        { "churn", churn },
        { "crowd", crowd },
    };
    struct standin_access *kinds[] = { &cached, &near, &slow, &contended, &store };
    const uint64_t latencies[] = { 35, 120, 400, 300, 0 };
    if (argc != 7 || !memwatch_standin_access)
        return 2;
    for (int i = 0; i < 5; i++)
        *kinds[i] = (struct standin_access){ .ip = (uintptr_t)the_access,
                                             .data_src = strtoull(argv[2 + i], nullptr, 0),
                                             .latency = latencies[i],
                                             .remote = kinds[i] == &slow,
                                             .store = kinds[i] == &store };
    for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++)
        if (!strcmp(argv[1], scenarios[i].name))
            scenarios[i].run();
    return 0;
}
