/*
 * A stand-in for the kernel's side of hardware sampling, linked with the preload's real objects in place of
 * os/perf.c. Software events still go to the real kernel. machines.bash describes machines to it. A program
 * tells it what the processor would have seen through the functions below, on the thread concerned.
 */
#ifndef STANDIN_H
#define STANDIN_H

#include <stdint.h>

/* Weak, so that a program links without the stand-in. */
#define STANDIN_API __attribute__((visibility("default"), weak))

struct standin_access {
    const void *address; /* nullptr: an operation that is no access, which only IBS tags */
    uintptr_t ip;
    uint64_t data_src, latency;
    bool store, remote, in_kernel;
    bool on_small_core;
    uint64_t ns, ticks; /* the time of the sample on both clocks; 0: now */
};

/* Gives one sample to each of the thread's events that would count it. Waits while a ring is full. */
STANDIN_API void memwatch_standin_access(const struct standin_access *access);
/* The same, many times and at once: what does not fit is lost. */
STANDIN_API void memwatch_standin_burst(const struct standin_access *access, unsigned count);
/* Delivers what large PEBS has held back, as a context switch does. */
STANDIN_API void memwatch_standin_switch(void);
/* One pause by the kernel's throttle, and `collided` samples dropped by the hardware. */
STANDIN_API void memwatch_standin_trouble(unsigned collided);
/* The thread's loads from memory so far, while its counters ran half of the time. */
STANDIN_API void memwatch_standin_totals(uint64_t local, uint64_t remote);

#endif
