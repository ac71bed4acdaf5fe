/* Any number of workers that each run for a set CPU time, so that the samples do not depend on the machine.
 */
#ifndef CREW_H
#define CREW_H

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB ((size_t)1 << 20)
#define MOST_WORKERS 64

static int workers;
/* Whether to run the version that follows the advice. */
static bool fixed;

struct crew_member {
    pthread_t thread;
    void (*work)(int worker);
    int worker;
};

/* Every program takes WORKERS and then, maybe, "fixed". */
static inline void read_arguments(int argc, char **argv)
{
    workers = argc > 1 ? atoi(argv[1]) : 4;
    fixed = argc > 2 && !strcmp(argv[2], "fixed");
    if (workers < 1 || workers > MOST_WORKERS)
        abort();
}

static inline void *crew_start(void *argument)
{
    struct crew_member *member = (struct crew_member *)argument;
    member->work(member->worker);
    return nullptr;
}

static inline void run_crew(void (*work)(int worker))
{
    struct crew_member members[MOST_WORKERS];
    const int count = workers;
    for (int worker = 0; worker < count; worker++) {
        members[worker].work = work;
        members[worker].worker = worker;
        if (pthread_create(&members[worker].thread, nullptr, crew_start, &members[worker]))
            abort();
    }
    for (int worker = 0; worker < count; worker++)
        pthread_join(members[worker].thread, nullptr);
}

static inline double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

struct shift {
    double until_ms;
    long rounds;
};

/* An emulated machine's CPU time runs on while its host is busy, so there $CREW_ROUNDS sets the least work.
 */
static inline struct shift begin_shift(double crew_ms)
{
    const char *rounds = getenv("CREW_ROUNDS");
    struct shift shift = { cpu_ms() + crew_ms / workers, rounds ? atol(rounds) : 0 };
    return shift;
}

/* Repeats its body until this worker has used its part of the crew's CPU time. */
#define FOR_CREW_MS(ms)                                                                                      \
    for (struct shift shift = begin_shift(ms); shift.rounds-- > 0 || cpu_ms() < shift.until_ms;)

static inline size_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)((*state >> 32) * limit >> 32);
}

/* Written, so that the compiler cannot turn the pair into calloc. */
static inline void fill(void *start, size_t bytes)
{
    memset(start, 1, bytes);
}

static inline void keep(uint64_t value)
{
    __asm__ volatile("" : : "r"(value) : "memory");
}

#endif
