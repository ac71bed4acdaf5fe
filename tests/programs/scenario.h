/* For programs that hold several small scenarios, chosen by the first argument. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A function that shows in a call path under its own name. */
#define APART __attribute__((noinline, used))

#define CHECK(condition)                                                                                     \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                  \
            exit(70);                                                                                        \
        }                                                                                                    \
    } while (0)

#define CLOCK_LOOK_SECONDS 0.012

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function) { #function, function }
#define SCENARIO_MAIN(...)                                                                                   \
    int main(int argc, char **argv)                                                                          \
    {                                                                                                        \
        static const struct scenario scenarios[] = { __VA_ARGS__, { nullptr, nullptr } };                    \
        return run_scenario(scenarios, argc, argv);                                                          \
    }

static char **scenario_arguments;

/* Without an argument, lists the scenarios. */
static inline int run_scenario(const struct scenario *scenario, int argc, char **argv)
{
    scenario_arguments = argv;
    for (; scenario->name; scenario++) {
        if (argc < 2) {
            puts(scenario->name);
        } else if (!strcmp(argv[1], scenario->name)) {
            scenario->run();
            return 0;
        }
    }
    return argc < 2 ? 0 : 64;
}

/* Keeps the compiler from dropping an allocation, or making a jump of its call. */
#ifdef __clang_analyzer__
void *keep(void *pointer);
#else
static inline void *keep(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}
#endif

static inline void churn_once(size_t bytes)
{
    free(keep(malloc(bytes)));
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/*
 * Up to 12 ms old. Reading this clock lets a busy kernel switch threads, and a thread that reads it often
 * can be off the CPU at every tick, where the signal source would have sampled it.
 */
static inline double cpu_seconds(void)
{
    static thread_local double read_at, reading;
    if (seconds_on(CLOCK_MONOTONIC) > read_at + CLOCK_LOOK_SECONDS) {
        reading = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        read_at = seconds_on(CLOCK_MONOTONIC);
    }
    return reading;
}

/* Locked instructions are slow enough to draw samples wherever the data lies. */
static inline void hammer(void *block, size_t bytes, unsigned times)
{
    for (size_t i = 0, at = 0; i < times;
         i++, at = at + 4168 < bytes ? at + 4168 : (at + 4168) % (bytes & ~7ul))
        __atomic_fetch_add((uint32_t *)((char *)block + at), 0, __ATOMIC_SEQ_CST);
}

static inline void hammer_for(void *block, size_t bytes, double seconds)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end) {
        double next_look =
            seconds_on(CLOCK_MONOTONIC) + (seconds < CLOCK_LOOK_SECONDS ? seconds : CLOCK_LOOK_SECONDS);
        while (seconds_on(CLOCK_MONOTONIC) < next_look)
            hammer(block, bytes, 20000);
    }
}

static inline pthread_t spawn(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, nullptr, routine, argument));
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK(!pthread_join(thread, &result));
    return result;
}

static inline void expect_clean_exit(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#endif
