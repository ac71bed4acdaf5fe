/*
 * What the gate's workloads share. Each has a `field` that its workers fill and use part by part, a `table`
 * that is already remote, and a private `scratch` buffer for each worker. -DFAULT=... seeds one regression,
 * and -DPERCENT=... changes the sizes.
 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "team.h"

#include <string.h>

enum fault {
    NO_FAULT,
    SERIAL_INIT,     /* the main thread fills the field */
    NEW_OBJECT,      /* all workers use one more array, which the main thread fills */
    TWICE_THE_TABLE, /* twice the accesses to the table */
    FOREIGN_SCRATCH, /* the main thread clears the scratch buffers */
};

#ifndef FAULT
#define FAULT NO_FAULT
#endif
#ifndef PERCENT
#define PERCENT 100
#endif

#define SCALED(count) ((size_t)(count) / 100 * PERCENT)
#define TABLE_PASSES (has_fault(TWICE_THE_TABLE) ? 2 : 1)
#define SCRATCH_WORDS SCALED(1 << 20)
#define EXTRA_WORDS SCALED(6 << 20)

static uint64_t *scratch[WORKERS], *extra;
static volatile uint64_t sink;

static inline int has_fault(enum fault fault)
{
    return fault == FAULT;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

static inline void make_scratch(void)
{
    for (int worker = 0; worker < WORKERS; worker++) {
        scratch[worker] = (uint64_t *)malloc(SCRATCH_WORDS * sizeof(uint64_t));
        if (has_fault(FOREIGN_SCRATCH))
            memset(scratch[worker], 1, SCRATCH_WORDS * sizeof(uint64_t));
    }
}

static inline void use_scratch(int worker)
{
    uint64_t *words = scratch[worker];
    for (int pass = 0; pass < 3; pass++)
        for (size_t i = 0; i < SCRATCH_WORDS; i += 4)
            words[i] = pass ? words[i] + i : i;
}

static inline void make_extra(void)
{
    if (!has_fault(NEW_OBJECT))
        return;
    extra = (uint64_t *)malloc(EXTRA_WORDS * sizeof(uint64_t));
    memset(extra, 1, EXTRA_WORDS * sizeof(uint64_t));
}

static inline void use_extra(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; extra && i < EXTRA_WORDS; i += 8)
        sum += extra[i];
    sink = sum;
}

/* Fills the field with each worker's own thread, unless that is the fault. */
static inline void fill_parts(void (*fill)(int worker))
{
    if (!has_fault(SERIAL_INIT))
        run_team(fill);
    for (int worker = 0; worker < WORKERS && has_fault(SERIAL_INIT); worker++)
        fill(worker);
}

/* Makes the objects, ready for the workers. */
static inline void prepare(void (*make_table)(void), void (*make_field)(void), void (*fill)(int worker))
{
    make_table();
    make_field();
    make_scratch();
    make_extra();
    fill_parts(fill);
}

#endif
