/*
 * Allocation paths whose ids must not depend on the build. Each has a size of its own, by which a test knows
 * it: UNIT times a number that the test's table lists. Macros: UNIT, INLINING, EXTRA.
 */
#include <stdlib.h>

#ifndef UNIT
#define UNIT 1024
#endif
#ifndef INLINING
#define INLINING
#endif

void *volatile kept[32];

/* Not a known wrapper's name; its call to malloc is a tail call. */
INLINING static void *obtain(size_t bytes)
{
    return malloc(bytes);
}

INLINING static void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

INLINING static void load_mesh(void)
{
    kept[0] = obtain(1 * UNIT);
}

INLINING static void load_field(void)
{
    kept[1] = obtain(2 * UNIT);
}

INLINING static void two_in_one(void)
{
    kept[2] = malloc(3 * UNIT);
    kept[3] = malloc(4 * UNIT);
}

INLINING static void two_on_a_line(void)
{
    kept[4] = malloc(5 * UNIT), kept[5] = malloc(6 * UNIT);
}

INLINING static void declared(void)
{
#ifdef EXTRA
    double *added = malloc(20 * UNIT);
    kept[20] = added;
#endif
    double *pressure = malloc(7 * UNIT);
    kept[6] = pressure;
    double *velocity = malloc(8 * UNIT);
    kept[7] = velocity;
}

INLINING static void unrolled(void)
{
    for (int i = 0; i < 3; i++)
        kept[8 + i] = malloc(3 * UNIT);
}

/* Cloned for its constant argument. */
INLINING static void cloned(size_t units, int slot)
{
    kept[slot] = xmalloc(units * UNIT);
}

INLINING static double *make_grid(void)
{
    return malloc(11 * UNIT);
}

INLINING static void inner_step(void)
{
    kept[13] = malloc(12 * UNIT);
}

INLINING static void outer_step(void)
{
    kept[14] = nullptr;
    inner_step();
}

INLINING static void in_parallel(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++) {
        char *scratch = malloc(13 * UNIT / 2);
        kept[15 + i] = scratch;
    }
}

int main(void)
{
    load_mesh();
    load_field();
    two_in_one();
    two_on_a_line();
    declared();
    unrolled();
    cloned(10, 11);
    kept[12] = make_grid();
    outer_step();
    in_parallel();
    return kept[0] == nullptr;
}
