/* Busy blocks among idle ones that share or neighbour their addresses. The second argument is a size. */
#include "scenario.h"

#include <semaphore.h>

/* The signal source is slow to gather samples, so a third argument asks for a longer run. */
#define SECONDS (scenario_arguments[3] ? 1.5 : 0.25)
#define ROUND 3000

static size_t block_bytes(void)
{
    return strtoul(scenario_arguments[2], nullptr, 0);
}

static APART void *busy_block(size_t bytes)
{
    return keep(malloc(bytes));
}

static APART void *idle_block(size_t bytes)
{
    return keep(malloc(bytes));
}

static void reuse(void)
{
    size_t bytes = block_bytes();
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;) {
        void *before = idle_block(bytes), *busy = busy_block(bytes), *after = idle_block(bytes);
        hammer(busy, bytes < 65536 ? bytes : 65536, ROUND);
        free(busy);
        busy = idle_block(bytes);
        for (volatile int i = 0; i < ROUND; i++) {
        }
        free(before);
        free(after);
        free(busy);
    }
}

static sem_t handed, finished;
static void *volatile handed_block;
static volatile int worked_enough;

/* Calls no wrapper, so others have freed and reused its blocks by the time its samples are read. */
static void *worker(void *unused)
{
    size_t bytes = block_bytes();
    while (!worked_enough) {
        sem_wait(&handed);
        hammer(handed_block, bytes < 65536 ? bytes : 65536, 10 * ROUND);
        worked_enough = cpu_seconds() > SECONDS;
        sem_post(&finished);
    }
    return unused;
}

/* Between two busy blocks, `churn` idle ones come and go. */
static void hand_over(unsigned churn)
{
    size_t bytes = block_bytes();
    pthread_t thread = spawn(worker, nullptr);
    for (void *idle = nullptr; !worked_enough; idle = idle_block(bytes)) {
        free(idle);
        for (unsigned i = 0; i < churn; i++)
            free(idle_block(bytes));
        handed_block = busy_block(bytes);
        sem_post(&handed);
        sem_wait(&finished);
        free(handed_block);
    }
    join(thread);
}

static void cross_thread(void)
{
    hand_over(0);
}

static void cross_thread_storm(void)
{
    hand_over(20);
}

static void *reuse_in_thread(void *unused)
{
    reuse();
    return unused;
}

static void reuse_in_two_threads(void)
{
    pthread_t thread = spawn(reuse_in_thread, nullptr);
    reuse();
    join(thread);
}

static void grow(void)
{
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;) {
        void *busy = busy_block(32), *idle[32] = { nullptr };
        size_t count = 0;
        for (size_t bytes = 32; bytes < block_bytes(); bytes *= 2) {
            busy = keep(realloc(busy, 2 * bytes));
            idle[count++] = idle_block(bytes);
            hammer(busy, bytes < 65536 ? bytes : 65536, ROUND);
        }
        free(busy);
        while (count)
            free(idle[--count]);
    }
}

static uint64_t next_in_cycle(uint64_t index, uint64_t count)
{
    return (index * 1664525 + 1013904223) % count;
}

static void chase_pointers(void)
{
    size_t count = block_bytes() / 64;
    void ***nodes = calloc(count, sizeof(*nodes));
    CHECK(nodes && count);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = busy_block(24);
        idle_block(24);
    }
    for (size_t i = 0; i < count; i++)
        *nodes[i] = nodes[next_in_cycle(i, count)];
    void **at = nodes[0];
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            at = *at;
    keep(at);
    free(nodes);
}

static void chase_indexes(void)
{
    size_t count = block_bytes() / 8;
    uint64_t *next = busy_block(count * 8), at = 0;
    idle_block(count * 8);
    for (size_t i = 0; i < count; i++)
        next[i] = next_in_cycle(i, count);
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            at = next[at];
    keep(next + at);
}

SCENARIO_MAIN(SCENARIO(reuse), SCENARIO(cross_thread), SCENARIO(cross_thread_storm),
              SCENARIO(reuse_in_two_threads), SCENARIO(grow), SCENARIO(chase_pointers),
              SCENARIO(chase_indexes))
