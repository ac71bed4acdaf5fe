/* The search for one sample's address. */
#ifndef MW_ARCH_SEARCH_H
#define MW_ARCH_SEARCH_H

#include "address.h"

#define MW_FORWARD_STEPS 24
#define MW_REPLAY_READS 12
#define MW_LONG_REPLAY_STEPS 256
#define MW_LONG_REPLAY_READS 40

struct mw_search {
    struct mw_decoder *decoder;
    const uint64_t *registers;
    struct mw_loop *loop; /* nullptr unless the sample is in one */
    struct mw_machine machine;
    struct mw_sample_record *sample;
};

static inline void mw_search_restart(struct mw_search *search, unsigned reads)
{
    search->machine = mw_machine_of(search->registers);
    search->machine.thread_pointer = search->decoder->thread_pointer;
    search->machine.memory = &search->decoder->memory;
    search->machine.reads_left = reads;
}

static inline unsigned mw_search_choose(struct mw_search *search, unsigned choices)
{
    search->decoder->draws = search->decoder->draws * 6364136223846793005u + search->sample->time_ns + 1;
    return (search->decoder->draws >> 33) % choices;
}

/* True one time in `choices`. */
static inline bool mw_search_draw(struct mw_search *search, unsigned choices)
{
    return !mw_search_choose(search, choices);
}

static inline bool mw_search_take(struct mw_search *search, struct mw_instruction instruction, unsigned how)
{
    uint64_t address;
    if (instruction.copies && mw_search_draw(search, 2)) {
        instruction.access.base = instruction.access.base == MW_REG_DI ? MW_REG_SI : MW_REG_DI;
        instruction.access_flags = (instruction.access_flags & ~MW_SAMPLE_STORE) | MW_SAMPLE_LOAD;
    }
    if (!instruction.access_flags || !mw_machine_address(&search->machine, &instruction, &address) ||
        !address)
        return false;
    search->sample->ip = instruction.ip;
    search->sample->address = address;
    search->sample->flags = instruction.access_flags | how;
    return true;
}

static inline struct mw_instruction mw_search_upcoming(struct mw_search *search)
{
    return mw_code_at(&search->decoder->code, search->machine.registers[MW_REG_IP]);
}

static inline bool mw_search_in_frame(const struct mw_search *search,
                                      const struct mw_instruction *instruction)
{
    const struct mw_access *access = &instruction->access;
    return access->index == MW_OPERAND_NONE &&
           (access->base == MW_REG_IP || mw_access_in_frame(access, search->registers));
}

/* Such code takes far more steps and loads for a turn of its loop. */
static inline bool mw_search_may_be_unoptimised(const struct mw_search *search)
{
    return search->loop && mw_access_in_frame(&(struct mw_access){ .base = MW_REG_BP }, search->registers);
}

#endif
