/* Four workers that do equal work on memory: what the programs with a known placement have in common. */
#ifndef TEAM_H
#define TEAM_H

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define WORKERS 4
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define PART_BYTES ((size_t)16 << 20)
#define ARRAY_BYTES (WORKERS * PART_BYTES)

struct team_member {
    pthread_t thread;
    void (*work)(int worker);
    int worker;
};

static inline void *team_start(void *argument)
{
    struct team_member *member = (struct team_member *)argument;
    member->work(member->worker);
    return NULL;
}

/* On four nodes, worker w runs on node (w + 1) % 4: only the last shares the main thread's. */
static inline void run_team(void (*work)(int worker))
{
    struct team_member members[WORKERS];
    for (int worker = 0; worker < WORKERS; worker++) {
        members[worker].work = work;
        members[worker].worker = worker;
        if (pthread_create(&members[worker].thread, NULL, team_start, &members[worker]))
            abort();
    }
    for (int worker = 0; worker < WORKERS; worker++)
        pthread_join(members[worker].thread, NULL);
}

/* Writes each page once, so that filling draws next to no samples. */
static inline void touch(char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4096)
        ((volatile char *)start)[at] = 0;
}

/* Updates words all over the range, whose size is a power of two. Each load waits for the one before. */
static inline void use(char *start, size_t bytes, long accesses)
{
    volatile uint64_t *words = (volatile uint64_t *)start;
    uint64_t state = (uintptr_t)&words;
    for (long i = 0; i < accesses; i++) {
        volatile uint64_t *word = &words[(state >> 32) & (bytes / 8 - 1)];
        uint64_t value = *word;
        *word = value;
        state = (state + value) * 6364136223846793005u + 1442695040888963407u;
    }
}

/* The accesses that each worker makes. An emulated machine needs fewer for as many samples. */
static inline long accesses(void)
{
    const char *thousands = getenv("KILO_ACCESSES");
    return 1000 * (thousands ? atol(thousands) : 1500);
}

#endif
