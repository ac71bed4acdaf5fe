/* Four workers that spend equal time on memory: what the programs with a known placement have in common. */
#ifndef TEAM_H
#define TEAM_H

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define WORKERS 4
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define PART_BYTES ((size_t)16 << 20)
#define ARRAY_BYTES (WORKERS * PART_BYTES)
#define BURST_ACCESSES 128
#define LONGEST_BURST_NS 250000

struct team_member {
    pthread_t thread;
    void (*work)(int worker);
    int worker;
};

static inline void *team_start(void *argument)
{
    struct team_member *member = (struct team_member *)argument;
    member->work(member->worker);
    return nullptr;
}

/* On four nodes, worker w runs on node (w + 1) % 4: only the last shares the main thread's. */
static inline void run_team(void (*work)(int worker))
{
    struct team_member members[WORKERS];
    for (int worker = 0; worker < WORKERS; worker++) {
        members[worker].work = work;
        members[worker].worker = worker;
        if (pthread_create(&members[worker].thread, nullptr, team_start, &members[worker]))
            abort();
    }
    for (int worker = 0; worker < WORKERS; worker++)
        pthread_join(members[worker].thread, nullptr);
}

/* Writes each page once, so that filling draws next to no samples. */
static inline void touch(char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4096)
        ((volatile char *)start)[at] = 0;
}

/* Updates words all over the range, whose size is a power of two. Each load waits for the one before. */
__attribute__((noinline, unused)) static uint64_t burst(char *start, size_t bytes, uint64_t state)
{
    for (int i = 0; i < BURST_ACCESSES; i++) {
        volatile uint64_t *word = (uint64_t *)start + ((state >> 32) & (bytes / 8 - 1));
        uint64_t value = *word;
        *word = value;
        state = (state + value) * 6364136223846793005u + 1442695040888963407u;
    }
    return state;
}

static inline int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/*
 * Uses the range for $MILLISECONDS (default 100), divided by `parts`. Samples measure time, and under
 * emulation equal work takes very unequal time. A long burst was interrupted, and counts for little.
 */
static inline void use_briefly(char *start, size_t bytes, int parts)
{
    const char *milliseconds = getenv("MILLISECONDS");
    int64_t left_ns = (milliseconds ? atol(milliseconds) : 100) * 1000000 / parts, before = now_ns();
    for (uint64_t state = before; left_ns > 0;) {
        state = burst(start, bytes, state);
        int64_t after = now_ns();
        left_ns -= after - before < LONGEST_BURST_NS ? after - before : LONGEST_BURST_NS;
        before = after;
    }
}

static inline void use(char *start, size_t bytes)
{
    use_briefly(start, bytes, 1);
}

#endif
