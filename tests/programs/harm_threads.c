/* Ways in which a preloaded library can break threads and the allocator's contract. */
#include "scenario.h"

#include <alloca.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <threads.h>

int old_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
__asm__(".symver old_pthread_create, pthread_create@GLIBC_2.2.5");

static sem_t done;
static pthread_barrier_t barrier;
static char table[4096];

static APART void *busy(void *unused)
{
    void *block = keep(malloc(4096));
    hammer_for(block, 4096, 0.08);
    free(block);
    return unused;
}

static void *nothing(void *unused)
{
    churn_once(64);
    return unused;
}

static pthread_t spawn_with_stack(void *(*routine)(void *), size_t bytes)
{
    pthread_attr_t attr;
    pthread_t thread;
    pthread_attr_init(&attr);
    CHECK(!pthread_attr_setstacksize(&attr, bytes) && !pthread_create(&thread, &attr, routine, nullptr));
    return thread;
}

static void errno_kept(void)
{
    for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;) {
        for (size_t bytes = 1; bytes < 1 << 20; bytes *= 3) {
            errno = EDOM;
            free(keep(realloc(keep(malloc(bytes)), 2 * bytes)));
            munmap(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
            CHECK(errno == EDOM);
        }
    }
}

static void show(const char *call, void *block)
{
    printf("%s: %zu usable, errno %d\n", call, keep(block) ? malloc_usable_size(block) / 64 : 0,
           block ? 0 : errno);
    errno = 0;
}

static void edge_cases(void)
{
    volatile size_t huge = SIZE_MAX / 2, zero = 0, odd = 24;
    void *block = malloc(100), *out = nullptr;
    show("malloc 0", malloc(zero)); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    show("malloc huge", malloc(huge));
    show("calloc overflow", calloc(huge, 4));
    show("calloc 0", calloc(4, zero));
    show("realloc huge", realloc(keep(block), huge));
    show("reallocarray overflow", reallocarray(keep(block), huge, 4));
    show("realloc 0", realloc(keep(block), zero));
    CHECK((uintptr_t)keep(pvalloc(1)) % 4096 == 0); /* libc's even under jemalloc, which has none */
    show("aligned_alloc huge", aligned_alloc(64, huge));
    printf("posix_memalign: %d %p\n", posix_memalign(&out, odd, 8), out);
    printf("munmap: %d, ", munmap(table + 1 - (uintptr_t)table % 2, 1));
    printf("errno %d\n", errno);
}

/* The signal source needs room for the kernel's signal frame, as any handler would. */
static void *exhaust_stack(void *unused)
{
    pthread_attr_t attr;
    void *low;
    size_t bytes;
    pthread_getattr_np(pthread_self(), &attr);
    pthread_attr_getstack(&attr, &low, &bytes);
    busy(nullptr);
    size_t spare = scenario_arguments[2] ? strtoul(scenario_arguments[2], nullptr, 0) : 8192;
    keep(alloca((char *)&attr - (char *)low - spare));
    return keep(busy(unused));
}

static void smallest_stack(void)
{
    join(spawn_with_stack(exhaust_stack, PTHREAD_STACK_MIN));
}

static void old_symbol_version(void)
{
    pthread_t thread;
    CHECK(!old_pthread_create(&thread, nullptr, busy, nullptr));
    join(thread);
}

static void under_libc_locks(void)
{
    pthread_attr_t attr;
    time_t epoch = 0;
    CHECK(!pthread_getattr_np(pthread_self(), &attr));
    for (int i = 0; i < 200; i++)
        CHECK(!atexit(tzset) && !pthread_atfork(nullptr, nullptr, nullptr));
    setenv("TZ", "UTC", 1);
    printf("%s", ctime(&epoch));
}

static int c11_busy(void *unused)
{
    return busy(unused) ? 0 : 42;
}

static void notified(union sigval unused)
{
    busy(unused.sival_ptr);
    sem_post(&done);
}

static void threads_of_libc(void)
{
    thrd_t thread;
    int result = 0;
    timer_t timer;
    CHECK(thrd_create(&thread, c11_busy, nullptr) == thrd_success &&
          thrd_join(thread, &result) == thrd_success && result == 42);
    CHECK(!timer_create(CLOCK_MONOTONIC,
                        &(struct sigevent){ .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified },
                        &timer));
    timer_settime(timer, 0, &(struct itimerspec){ { 0, 0 }, { 0, 1000 } }, nullptr);
    sem_wait(&done);
}

static int cloned(void *)
{
    hammer_for(table, sizeof(table), 0.02);
    syscall(SYS_nanosleep, &(struct timespec){ 1, 200000000 }, nullptr);
    sem_post(&done);
    return 0;
}

static void raw_clone(void)
{
    static alignas(16) char stack[65536];
    /* Where the kernel allows it, this adds a thread of its own, which is not one of the missed. */
    syscall(SYS_io_uring_setup, 4,
            &(struct io_uring_params){ .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1 });
    CHECK(clone(cloned, stack + sizeof(stack),
                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, nullptr) > 0);
    sem_wait(&done);
}

/* The faults make the kernel signal the drain thread, with a number that libc's own calls cannot block. */
static void no_signal_strays(void)
{
    uint64_t all = UINT64_MAX, pending = 0;
    size_t bytes = 16 << 20;
    CHECK(!syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, sizeof(all)));
    for (int round = 0; round < 8; round++) {
        char *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, bytes, MADV_NOHUGEPAGE);
        munmap(keep(memset(pages, 1, bytes)), bytes);
        CHECK(!seteuid(geteuid()) && !usleep(10000));
    }
    CHECK(!syscall(SYS_rt_sigpending, &pending, sizeof(pending)) && !(pending >> 31 & 1));
}

static void *allocate_while_cancelled(void *finished)
{
    pthread_cancel(pthread_self());
    for (double end = cpu_seconds() + 0.05; cpu_seconds() < end;)
        churn_once(300000);
    *(int *)finished = 1;
    pthread_testcancel();
    return nullptr;
}

static void cancellation(void)
{
    int finished = 0;
    CHECK(join(spawn(allocate_while_cancelled, &finished)) == PTHREAD_CANCELED && finished);
}

static pthread_key_t late_key;

static void allocate_late(void *block)
{
    free(block);
    pthread_setspecific(late_key, malloc(64));
}

static void *exit_with_key(void *unused)
{
    pthread_setspecific(late_key, malloc(64));
    busy(nullptr);
    pthread_exit(unused);
}

static void late_destructors(void)
{
    pthread_key_create(&late_key, allocate_late);
    for (int i = 0; i < 3; i++)
        join(spawn(exit_with_key, nullptr));
}

static void *post(void *own_handle)
{
    free(own_handle);
    sem_post(&done);
    return nullptr;
}

static void failed_and_detached(void)
{
    pthread_attr_t attr;
    pthread_t thread;
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, (size_t)1 << 60);
    printf("%d\n", pthread_create(&thread, &attr, nothing, nullptr));
    pthread_attr_setstacksize(&attr, 1 << 16);
    pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
    for (int i = 0; i < 300; i++) {
        pthread_t *handle = malloc(1 << 20);
        CHECK(!pthread_create(handle, &attr, post, keep(handle)));
        sem_wait(&done);
    }
}

static void *show_inheritance(void *unused)
{
    sigset_t mask;
    cpu_set_t cpus;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    printf("%d %d, %d CPUs\n", sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2), CPU_COUNT(&cpus));
    return unused;
}

static void sigwait_gets_the_signal(void)
{
    sigset_t mask;
    int number = 0;
    sigfillset(&mask);
    sigdelset(&mask, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    join(spawn(show_inheritance, nullptr));
    busy(nullptr);
    kill(getpid(), SIGTERM);
    usleep(20000);
    CHECK(!sigwait(&mask, &number) && number == SIGTERM);
    CHECK(sigtimedwait(&mask, nullptr, &(struct timespec){ 0, 0 }) < 0);
}

static void main_exits_first(void)
{
    spawn(busy, nullptr);
    pthread_exit(nullptr);
}

static void bare_exit(void)
{
    syscall(SYS_exit, 7);
}

static void *allocate_for_ever(void *unused)
{
    for (size_t i = 0; i < SIZE_MAX; i++)
        churn_once(1 + i % 200000);
    return unused;
}

static void exit_amid_allocations(void)
{
    for (int i = 0; i < 8; i++)
        spawn(allocate_for_ever, nullptr);
    usleep(30000);
    exit(3);
}

static long count_entries(const char *path)
{
    long count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* On stderr, which differs from run to run anyway. */
static void show_use(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld descriptors\n", count_entries("/proc/self/fd"));
    fprintf(stderr, "peak_kb %ld\n", usage.ru_maxrss);
}

static long count_argument(long fallback)
{
    return scenario_arguments[2] ? strtol(scenario_arguments[2], nullptr, 0) : fallback;
}

static void thread_churn(void)
{
    for (long i = count_argument(500); i > 0; i--)
        join(spawn(nothing, nullptr));
    show_use();
}

static void *wait_twice(void *unused)
{
    churn_once(64);
    hammer_for(table, sizeof(table), scenario_arguments[2] ? 0.002 : 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void many_live_threads(void)
{
    static pthread_t threads[4096];
    long count = count_argument(100);
    pthread_barrier_init(&barrier, nullptr, count + 1);
    for (long i = 0; i < count; i++)
        threads[i] = spawn_with_stack(wait_twice, 65536);
    pthread_barrier_wait(&barrier);
    show_use();
    if (scenario_arguments[2] && scenario_arguments[3]) /* until their files have been written */
        usleep(700000);
    pthread_barrier_wait(&barrier);
    for (long i = 0; i < count; i++)
        join(threads[i]);
}

static APART void allocate_at_depth(uintptr_t depth)
{
    keep(alloca((uintptr_t)__builtin_frame_address(0) - depth));
    churn_once(100);
}

static APART void through_many_frames(uintptr_t depth, int left)
{
    char page[4096];
    keep(page);
    left ? through_many_frames(depth, left - 1) : allocate_at_depth(depth);
    keep(page);
}

static APART void past_a_guard(uintptr_t depth, bool raw)
{
    char fiber_stack[8 * 4096];
    char *guard = fiber_stack + -(uintptr_t)keep(fiber_stack) % 4096;
    size_t bytes = sizeof(fiber_stack) - 4096;
    CHECK(!(raw ? syscall(SYS_mprotect, guard, bytes, PROT_NONE) : mprotect(guard, bytes, PROT_NONE)));
    allocate_at_depth(depth);
    CHECK(!mprotect(guard, bytes, PROT_READ | PROT_WRITE));
}

/* Two call paths end at one stack address, and the second has a guard where the first had frames. */
static void guard_in_live_stack(void)
{
    uintptr_t depth = (uintptr_t)__builtin_frame_address(0) - 100000;
    for (int raw = 0; raw < 2; raw++) {
        for (volatile int i = 0; i < 3; i++)
            through_many_frames(depth, 10);
        past_a_guard(depth, raw);
    }
}

static APART void stop_short(const long *beyond, long stop, long end)
{
    [[maybe_unused]] static volatile long sum;
    for (long i = 0; i < end; i++) {
        sum += i;
        if (i == stop)
            return;
    }
    sum = *beyond;
}

/* What follows the loop never runs. Reading its page would place it, or call a userfaultfd handler. */
static void untouched_page(void)
{
    long *page = mmap(nullptr, 4096, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    volatile long stop = 20000000, end = LONG_MAX;
    unsigned char resident = 1;
    while (clock() < CLOCKS_PER_SEC / 3)
        stop_short(page, stop, end);
    CHECK(!mincore(page, 4096, &resident) && !resident);
}

SCENARIO_MAIN(SCENARIO(errno_kept), SCENARIO(untouched_page), SCENARIO(guard_in_live_stack),
              SCENARIO(edge_cases), SCENARIO(smallest_stack), SCENARIO(old_symbol_version),
              SCENARIO(under_libc_locks), SCENARIO(threads_of_libc), SCENARIO(raw_clone),
              SCENARIO(no_signal_strays), SCENARIO(cancellation), SCENARIO(late_destructors),
              SCENARIO(failed_and_detached), SCENARIO(sigwait_gets_the_signal), SCENARIO(main_exits_first),
              SCENARIO(bare_exit), SCENARIO(exit_amid_allocations), SCENARIO(thread_churn),
              SCENARIO(many_live_threads))
