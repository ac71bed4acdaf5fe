/*
 * The least that sampling and first touches can cost: a preload that opens the two events in each thread,
 * with the fewest fields that would do, and never reads them. It wraps no allocator.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_BYTES ((size_t)65 * 4096)
#define GENERAL_REGISTERS 0xff03ff

struct start {
    void *(*routine)(void *);
    void *argument;
};

/* The kernel overwrites a ring that is mapped read-only. */
static void open_event(uint64_t config, uint64_t period, uint64_t field)
{
    struct perf_event_attr attr = { .size = sizeof(attr),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = config,
                                    .sample_period = period,
                                    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | field,
                                    .sample_regs_user = GENERAL_REGISTERS,
                                    .watermark = 1,
                                    .wakeup_watermark = UINT32_MAX,
                                    .exclude_kernel = 1 };
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (mmap(nullptr, RING_BYTES, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
        abort();
    close(fd);
}

__attribute__((constructor)) static void open_events(void)
{
    open_event(PERF_COUNT_SW_CPU_CLOCK, 1000000, PERF_SAMPLE_REGS_USER);
    open_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, PERF_SAMPLE_ADDR);
}

static void *begin(void *data)
{
    struct start start = *(struct start *)data;
    free(data);
    open_events();
    return start.routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *argument)
{
    typeof(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = malloc(sizeof(*start));
    if (!start)
        return EAGAIN;
    *start = (struct start){ routine, argument };
    return next(thread, attr, begin, start);
}
