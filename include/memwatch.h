/*
 * Optional help for memwatch from the program being profiled. Needs no linking: without the preloaded
 * library, each call is a load and a test. For C and C++, with gcc or clang. MIT licence.
 */
#ifndef MEMWATCH_H
#define MEMWATCH_H

#include <stddef.h>

/* Shows the heap block or mapping that holds `address` as an object called `name`. The name is copied. */
#define memwatch_name(address, name) MEMWATCH_REQUEST(MEMWATCH_NAME, address, 0, name)

/* Reports a block of a custom pool, which is then attributed like one from malloc. Report its release too. */
#define memwatch_pool_alloc(start, bytes) MEMWATCH_REQUEST(MEMWATCH_POOL_ALLOC, start, bytes, NULL)
#define memwatch_pool_free(start) MEMWATCH_REQUEST(MEMWATCH_POOL_FREE, start, 0, NULL)

/* Starts a phase, which lasts until the next one. `memwatch report --phase NAME` selects it. */
#define memwatch_phase(name) MEMWATCH_REQUEST(MEMWATCH_PHASE, NULL, 0, name)

/* Leaves out all threads' samples until the resumption. Allocations and first touches are still recorded. */
#define memwatch_pause() MEMWATCH_REQUEST(MEMWATCH_PAUSE, NULL, 0, NULL)
#define memwatch_resume() MEMWATCH_REQUEST(MEMWATCH_RESUME, NULL, 0, NULL)

/* The rest is how they work. The numbers never change. */
enum {
    MEMWATCH_NAME = 1,
    MEMWATCH_POOL_ALLOC,
    MEMWATCH_POOL_FREE,
    MEMWATCH_PHASE,
    MEMWATCH_PAUSE,
    MEMWATCH_RESUME
};

typedef void memwatch_request_function(int request, const void *address, size_t bytes, const char *text);

/* A weak symbol read from the offset table: written in C, it would be fixed at 0 in a non-PIE program. */
static __inline__ memwatch_request_function *memwatch_library(void)
{
    memwatch_request_function *function = NULL;
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
    __asm__(".weak memwatch_request\n\t"
            "{movq memwatch_request@GOTPCREL(%%rip), %0|mov %0, [rip + memwatch_request@GOTPCREL]}"
            : "=r"(function));
#endif
    return function;
}

/* The empty statement keeps the call from becoming a jump, which would hide the calling line. */
#define MEMWATCH_REQUEST(request, address, bytes, text)                                                      \
    do {                                                                                                     \
        if (memwatch_library())                                                                              \
            memwatch_library()(request, address, bytes, text);                                               \
        __asm__ __volatile__("");                                                                            \
    } while (0)

#endif
