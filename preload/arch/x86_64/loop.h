/* How far a thread has got through the loop that it is in, from which its accesses can be counted. */
#ifndef MW_ARCH_LOOP_H
#define MW_ARCH_LOOP_H

#include "code.h"
#include "machine.h"
#include "mw_format.h"

#define MW_LOOPS_KEPT 16
#define MW_RECENT_SAMPLES 4

/* A stretch of code. It is a loop that can be followed if its counter has an ip. */
struct mw_loop {
    uintptr_t start, end;
    uintptr_t head;                         /* where each turn begins: `start` or before */
    struct mw_instruction counter;          /* its address, which may be a bare register, moves steadily */
    uint64_t written;                       /* registers */
    uint64_t stepped;                       /* those of them that move steadily */
    uint64_t turn, registers[MW_REGISTERS]; /* at its last sample */
};

/* Ready when zero. */
struct mw_loops {
    unsigned generation, samples, found;
    uintptr_t recent_ips[MW_RECENT_SAMPLES];
    struct mw_loop kept[MW_LOOPS_KEPT];
};

/* The innermost loop around the sample, or nullptr. Call once for each sample. */
struct mw_loop *mw_loop_at(struct mw_loops *loops, struct mw_code *code, const uint64_t *registers);
/* Sets the sample's fields for a loop with a counter. Call once it has its address. */
void mw_loop_follow(struct mw_loop *loop, struct mw_code *code, const uint64_t *registers,
                    struct mw_sample_record *sample);
/* Runs on, at least one instruction and taking no branch but the last, to `ip`. Only linear results stay
 * known. */
void mw_loop_run_to(struct mw_machine *machine, const struct mw_loop *loop, struct mw_code *code,
                    uintptr_t ip);
/* Values that both fit 32 bits may have wrapped there. */
int64_t mw_step_between(uint64_t from, uint64_t to);

#endif
