/* For the benchmarks: prints the nanoseconds that one call, or pair of calls, takes. The second argument is
 * how many. */
#include "scenario.h"

#include <alloca.h>
#include <sched.h>
#include <sys/mman.h>

#define DEPTH 10
#define PATHS 96
#define QUEUE 1024

void *_Znwm(size_t);
void _ZdlPvm(void *, size_t);

static long rounds;
static void (*operation)(void);
static volatile size_t scratch_bytes = 40;

static APART void pair(void)
{
    churn_once(64);
}

static APART void pair_new(void)
{
    _ZdlPvm(keep(_Znwm(64)), 64);
}

static APART void pair_realloc(void)
{
    free(keep(realloc(keep(malloc(24)), 64)));
}

static APART void pair_aligned(void)
{
    free(keep(aligned_alloc(64, 64)));
}

static APART void pair_large(void)
{
    churn_once(20000);
}

static APART void pair_mmap(void)
{
    munmap(mmap(nullptr, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 65536);
}

static APART void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        operation();
    keep(nullptr);
}

static APART void descend_variably(int depth)
{
    keep(alloca(scratch_bytes + 16 * depth));
    if (depth)
        descend_variably(depth - 1);
    else
        pair();
    keep(nullptr);
}

/* Twelve call sites of a function with eight more, all at one depth of the stack. */
#define SITE(number, call)                                                                                   \
    case number:                                                                                             \
        (call);                                                                                              \
        __asm__ volatile("# " #number);                                                                      \
        break;
#define FOUR_SITES(a, b, c, d, call) SITE(a, call) SITE(b, call) SITE(c, call) SITE(d, call)

static APART void inner_sites(unsigned path)
{
    switch (path % 8) {
        FOUR_SITES(0, 1, 2, 3, descend(DEPTH - 2))
        FOUR_SITES(4, 5, 6, 7, descend(DEPTH - 2))
    }
}

static APART void outer_sites(unsigned path)
{
    switch (path / 8) {
        FOUR_SITES(0, 1, 2, 3, inner_sites(path))
        FOUR_SITES(4, 5, 6, 7, inner_sites(path))
        FOUR_SITES(8, 9, 10, 11, inner_sites(path))
    }
}

static void *one_path(void *unused)
{
    for (long i = 0; i < rounds; i++)
        descend(DEPTH);
    return unused;
}

static void *many_paths(void *unused)
{
    for (long i = 0; i < rounds; i++)
        outer_sites(i * 37 % PATHS);
    return unused;
}

static void *variable_frames(void *unused)
{
    for (long i = 0; i < rounds; i++)
        descend_variably(DEPTH);
    return unused;
}

static void *two_threads(void *unused)
{
    pthread_t other = spawn(one_path, nullptr);
    one_path(nullptr);
    join(other);
    return unused;
}

/* They share the cores, so each does its share of the rounds. */
static void *many_threads(void *unused)
{
    pthread_t threads[64];
    long all = rounds;
    rounds = all * sysconf(_SC_NPROCESSORS_ONLN) / 64;
    for (int i = 0; i < 64; i++)
        threads[i] = spawn(one_path, nullptr);
    for (int i = 0; i < 64; i++)
        join(threads[i]);
    rounds = all;
    return unused;
}

static void *queue[2][QUEUE];
static alignas(64) long filled;
static alignas(64) long emptied;
static long queued;

static APART void produce(void)
{
    queue[queued / QUEUE % 2][queued % QUEUE] = malloc(64);
    if (++queued % QUEUE)
        return;
    __atomic_store_n(&filled, queued / QUEUE, __ATOMIC_RELEASE);
    while (__atomic_load_n(&emptied, __ATOMIC_ACQUIRE) < queued / QUEUE - 1)
        sched_yield();
}

static void *consume(void *unused)
{
    for (long batch = 0; batch < rounds / QUEUE; batch++) {
        while (__atomic_load_n(&filled, __ATOMIC_ACQUIRE) <= batch)
            sched_yield();
        for (int i = 0; i < QUEUE; i++)
            free(queue[batch % 2][i]);
        __atomic_store_n(&emptied, batch + 1, __ATOMIC_RELEASE);
    }
    return unused;
}

static void *cross_thread(void *unused)
{
    pthread_t consumer = spawn(consume, nullptr);
    one_path(nullptr);
    join(consumer);
    return unused;
}

static void *nothing(void *unused)
{
    return unused;
}

static void *threads(void *unused)
{
    for (long i = 0; i < rounds; i++)
        join(spawn(nothing, nullptr));
    return unused;
}

static pthread_barrier_t all_started;

static void *meet(void *stays)
{
    pthread_barrier_wait(&all_started);
    if (stays)
        pause();
    return nullptr;
}

/* All are alive at once, so none takes over what another has left. */
static void *team(void *stays)
{
    pthread_t members[rounds];
    pthread_barrier_init(&all_started, nullptr, rounds + 1);
    for (long i = 0; i < rounds; i++)
        members[i] = spawn(meet, stays);
    pthread_barrier_wait(&all_started);
    for (long i = 0; i < rounds && !stays; i++)
        join(members[i]);
    return nullptr;
}

static void *processes(void *program)
{
    for (long i = 0; i < rounds; i++) {
        pid_t child = fork();
        if (!child && program)
            execl(program, program, nullptr);
        if (!child)
            _exit(0);
        expect_clean_exit(child);
    }
    return nullptr;
}

static int pipes[2][2];

static void *answer(void *unused)
{
    for (char byte; read(pipes[0][0], &byte, 1) == 1;)
        CHECK(write(pipes[1][1], &byte, 1) == 1);
    return unused;
}

/* Two threads take turns on one CPU. */
static void *switches(void *unused)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(!sched_setaffinity(0, sizeof(one), &one) && !pipe(pipes[0]) && !pipe(pipes[1]));
    pthread_t partner = spawn(answer, nullptr);
    char byte = 0;
    for (long done = 0; done < rounds; done += 2)
        CHECK(write(pipes[0][1], &byte, 1) == 1 && read(pipes[1][0], &byte, 1) == 1);
    close(pipes[0][1]);
    join(partner);
    return unused;
}

static void *faults(void *unused)
{
    for (long done = 0; done < rounds; done += 1024) {
        char *pages = mmap(nullptr, 1024 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, 1024 << 12, MADV_NOHUGEPAGE);
        for (int i = 0; i < 1024; i++)
            pages[i << 12] = 1;
        munmap(pages, 1024 << 12);
    }
    return unused;
}

static void measure(void *(*loop)(void *), void (*each)(void), void *argument)
{
    rounds = strtol(scenario_arguments[2], nullptr, 0);
    operation = each;
    double start = seconds_on(CLOCK_MONOTONIC);
    loop(argument);
    printf("%.1f\n", (seconds_on(CLOCK_MONOTONIC) - start) * 1e9 / (double)rounds);
}

static void fill_heap(long blocks, unsigned sizes)
{
    for (unsigned random = 1; blocks > 0; blocks--) {
        random = random * 1103515245 + 12345;
        *(char *)keep(malloc(32 + (random >> 16) % sizes)) = 1;
    }
}

#define TIMED(name, loop, each, argument)                                                                    \
    static void name(void)                                                                                   \
    {                                                                                                        \
        measure(loop, each, argument);                                                                       \
    }

TIMED(malloc_one_path, one_path, pair, nullptr)
TIMED(malloc_96_paths, many_paths, pair, nullptr)
TIMED(malloc_variable_frames, variable_frames, pair, nullptr)
TIMED(malloc_2_threads, two_threads, pair, nullptr)
TIMED(malloc_64_threads, many_threads, pair, nullptr)
TIMED(malloc_cross_thread, cross_thread, produce, nullptr)
TIMED(malloc_20_kb, one_path, pair_large, nullptr)
TIMED(new_delete, one_path, pair_new, nullptr)
TIMED(malloc_realloc, one_path, pair_realloc, nullptr)
TIMED(aligned, one_path, pair_aligned, nullptr)
TIMED(mmap_munmap, one_path, pair_mmap, nullptr)
TIMED(page_fault, faults, nullptr, nullptr)
TIMED(context_switch, switches, nullptr, nullptr)
TIMED(thread_start, threads, nullptr, nullptr)
TIMED(team_start, team, nullptr, "stays")
TIMED(team_start_end, team, nullptr, nullptr)
TIMED(fork_exit, processes, nullptr, nullptr)
TIMED(fork_exec, processes, nullptr, "/bin/true")

static void malloc_million_live(void)
{
    fill_heap(1000000, 1);
    malloc_one_path();
}

/* Only allocates that many blocks, in as many sizes from 32 bytes as the third argument says. */
static void live_blocks(void)
{
    fill_heap(strtol(scenario_arguments[2], nullptr, 0), strtoul(scenario_arguments[3], nullptr, 0));
}

SCENARIO_MAIN(SCENARIO(malloc_one_path), SCENARIO(malloc_96_paths), SCENARIO(malloc_variable_frames),
              SCENARIO(malloc_2_threads), SCENARIO(malloc_64_threads), SCENARIO(malloc_cross_thread),
              SCENARIO(malloc_million_live), SCENARIO(malloc_20_kb), SCENARIO(new_delete),
              SCENARIO(malloc_realloc), SCENARIO(aligned), SCENARIO(mmap_munmap), SCENARIO(page_fault),
              SCENARIO(context_switch), SCENARIO(thread_start), SCENARIO(team_start),
              SCENARIO(team_start_end), SCENARIO(fork_exit), SCENARIO(fork_exec), SCENARIO(live_blocks))
