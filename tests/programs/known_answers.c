/* known_answers PATTERN: placements whose remote share on four nodes follows from the code. */
#include "team.h"

#include <stdio.h>
#include <string.h>

static char *by_main, *by_workers;

/* Aligned, so that no huge page spans two workers' parts. */
#define ALLOCATE(bytes) aligned_alloc(HUGE_PAGE_BYTES, bytes)

static void use_main_part(int worker)
{
    use(by_main + worker * PART_BYTES, PART_BYTES);
}

static void touch_own_part(int worker)
{
    touch(by_workers + worker * PART_BYTES, PART_BYTES);
}

static void use_own_part(int worker)
{
    use(by_workers + worker * PART_BYTES, PART_BYTES);
}

static void use_all_parts(int)
{
    use(by_workers, ARRAY_BYTES);
}

/* 75%: three of the four workers are not on the main thread's node. */
static void serial_touch(void)
{
    by_main = ALLOCATE(ARRAY_BYTES);
    touch(by_main, ARRAY_BYTES);
    run_team(use_main_part);
}

/* 0% */
static void parallel_touch(void)
{
    by_workers = ALLOCATE(ARRAY_BYTES);
    run_team(touch_own_part);
    run_team(use_own_part);
}

/* 75%: a quarter of the pages are on each worker's node. */
static void shared_by_all(void)
{
    by_workers = ALLOCATE(ARRAY_BYTES);
    run_team(touch_own_part);
    run_team(use_all_parts);
}

/* 0% */
static void private_buffer(int)
{
    char *buffer = ALLOCATE(PART_BYTES);
    touch(buffer, PART_BYTES);
    use(buffer, PART_BYTES);
    free(buffer);
}

static void thread_private(void)
{
    run_team(private_buffer);
}

__attribute__((noinline)) static char *xmalloc(size_t bytes)
{
    char *block = ALLOCATE(bytes);
    if (!block)
        abort();
    return block;
}

/* 75% */
static void wrapped_serial(void)
{
    by_main = xmalloc(ARRAY_BYTES);
    touch(by_main, ARRAY_BYTES);
}

/* 0% */
static void wrapped_parallel(void)
{
    by_workers = xmalloc(ARRAY_BYTES);
    run_team(touch_own_part);
}

static void through_wrapper(void)
{
    wrapped_serial();
    wrapped_parallel();
    run_team(use_main_part);
    run_team(use_own_part);
}

static const struct {
    const char *name;
    void (*run)(void);
} patterns[] = {
    { "serial", serial_touch },    { "parallel", parallel_touch }, { "shared", shared_by_all },
    { "private", thread_private }, { "wrapper", through_wrapper },
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof(patterns) / sizeof(*patterns); i++) {
        if (!strcmp(argv[1], patterns[i].name)) {
            patterns[i].run();
            return 0;
        }
    }
    fputs("usage: known_answers serial|parallel|shared|private|wrapper\n", stderr);
    return 2;
}
