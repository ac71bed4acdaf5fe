/* Allocates a known number of blocks through frames of each shape, all by one call of malloc. */
#include "scenario.h"

#include <alloca.h>

static volatile size_t scratch_bytes = 24;

static APART void *xmalloc(size_t bytes)
{
    return keep(malloc(bytes));
}

static APART void *variable_frame(void)
{
    keep(alloca(scratch_bytes += 40));
    return keep(xmalloc(100));
}

/* With both, gcc finds the frame's end through a stored pointer. */
static APART void *realigned_frame(void)
{
    alignas(64) char aligned[64];
    keep(aligned);
    keep(alloca(scratch_bytes));
    return keep(variable_frame());
}

static APART void *large_frame(void)
{
    char large[100000];
    keep(large);
    return keep(realigned_frame());
}

#define CALLER(name, times, callee)                                                                          \
    static APART void *name(void *unused)                                                                    \
    {                                                                                                        \
        for (volatile int i = 0; i < (times); i++)                                                           \
            free(callee);                                                                                    \
        return unused;                                                                                       \
    }

CALLER(eleven_plain, 11, xmalloc(100))
CALLER(twelve_variable, 12, variable_frame())
CALLER(thirteen_variable, 13, variable_frame())
CALLER(fourteen_realigned, 14, realigned_frame())
CALLER(fifteen_large, 15, large_frame())
CALLER(sixteen_large, 16, large_frame())

static void shapes(void)
{
    void *(*callers[])(void *) = { eleven_plain,       twelve_variable, thirteen_variable,
                                   fourteen_realigned, fifteen_large,   sixteen_large };
    for (size_t i = 0; i < sizeof(callers) / sizeof(*callers); i++)
        join(spawn(callers[i], nullptr));
}

/*
 * Routes of four hops in random order. Many end at one stack depth with their frames laid out differently,
 * and find the return addresses of earlier routes in their unused space. A block's size is its route, in
 * decimal.
 */
#define HOP(name, next, room)                                                                                \
    static APART void name(unsigned route, unsigned left)                                                    \
    {                                                                                                        \
        keep(room);                                                                                          \
        (next)[left % 10](route, left / 10);                                                                 \
        keep(nullptr);                                                                                       \
    }
#define HOPS(stage, next)                                                                                    \
    HOP(stage##_hop_1, next, nullptr)                                                                        \
    HOP(stage##_hop_2, next, alloca(64))                                                                     \
    HOP(stage##_hop_3, next, alloca(16 * (nrand48(seed) % 6)))                                               \
    static void (*volatile(stage)[])(unsigned, unsigned) = { nullptr, stage##_hop_1, stage##_hop_2,          \
                                                             stage##_hop_3 };

static unsigned short seed[3];

static void arrive(unsigned route, unsigned left)
{
    free(xmalloc(route + left));
}

static void (*volatile last[])(unsigned, unsigned) = { arrive, arrive, arrive, arrive };

HOPS(fourth, last)
HOPS(third, fourth)
HOPS(second, third)
HOPS(first, second)

static void like_depths(void)
{
    for (int i = 0; i < 200000; i++) {
        unsigned route = 0;
        for (int hop = 0; hop < 4; hop++)
            route = 10 * route + 1 + nrand48(seed) % 3;
        first[route % 10](route, route / 10);
    }
}

static void ten_million(void)
{
    for (int i = 0; i < 10000000; i++)
        free(xmalloc(32));
}

/* Each bit of the route chooses between two calls, so each route is a path. */
static APART void descend(unsigned route, unsigned bits, size_t bytes)
{
    if (!bits) {
        free(xmalloc(bytes));
    } else if (route % 2) {
        descend(route / 2, bits - 1, bytes);
        __asm__ volatile("nop");
    } else {
        descend(route / 2, bits - 1, bytes);
        keep(nullptr);
    }
}

static APART void *every_route(void *bits)
{
    for (unsigned route = 0; route < 1u << (uintptr_t)bits; route++)
        descend(route, (uintptr_t)bits, 24);
    return nullptr;
}

static APART void known_before(void)
{
    descend(0, 12, 24);
    keep(nullptr);
}

static APART void large_after(void)
{
    descend(0, 12, 100000);
    keep(nullptr);
}

static void too_many(void)
{
    for (volatile int i = 0; i < 2; i++) {
        known_before();
        every_route((void *)16);
    }
    large_after();
    keep(nullptr);
}

static void racing_threads(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = spawn(every_route, (void *)12);
    for (int i = 0; i < 8; i++)
        join(threads[i]);
}

SCENARIO_MAIN(SCENARIO(shapes), SCENARIO(too_many), SCENARIO(racing_threads), SCENARIO(like_depths),
              SCENARIO(ten_million))
