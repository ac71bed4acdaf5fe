#include "stores.h"

#include "rerun.h"

#define UPCOMING_STEPS 96

void mw_stores_find_update(struct mw_search *search)
{
    struct mw_sample_record *sample = search->sample;
    bool reloads = false, may_store = false;
    mw_search_restart(search, sample->flags & MW_SAMPLE_REPLAYED ? MW_REPLAY_READS : 0);
    for (unsigned steps = 0; steps < MW_FORWARD_STEPS * (sample->flags & MW_SAMPLE_REPLAYED ? 3 : 1);
         steps++) {
        struct mw_instruction instruction = mw_search_upcoming(search);
        uint64_t address;
        bool stores = instruction.access_flags & MW_SAMPLE_STORE;
        bool is_known = stores && mw_machine_address(&search->machine, &instruction, &address);
        reloads |= (instruction.access_flags & MW_SAMPLE_LOAD) && mw_search_in_frame(search, &instruction);
        may_store |= stores && !is_known && reloads;
        if (is_known && (address ^ sample->address) < MW_CACHE_LINE_BYTES)
            sample->flags |= address == sample->address ? MW_SAMPLE_THEN_STORED : MW_SAMPLE_LINE_STORED;
        if ((sample->flags & MW_SAMPLE_THEN_STORED) || !mw_machine_step(&search->machine, &instruction))
            break;
    }
    if (!may_store || (sample->flags & (MW_SAMPLE_THEN_STORED | MW_SAMPLE_LINE_STORED)))
        return;
    struct mw_instruction load = mw_code_at(&search->decoder->code, sample->ip);
    mw_search_restart(search, 0);
    if (mw_rerun_meets_store(&search->machine, &search->decoder->code, &load))
        sample->flags |= MW_SAMPLE_LINE_STORED;
}

static bool may_end_loop(const struct mw_loop *loop, const struct mw_instruction *instruction)
{
    return instruction->operation == MW_OP_JUMP_IF && (instruction->ip + instruction->length == loop->end ||
                                                       (uintptr_t)instruction->immediate == loop->end);
}

/* Half the time it looks beyond the loop, if that is bound to end there. A search may never fail, say. */
void mw_stores_find_upcoming(struct mw_search *search)
{
    if (!mw_search_draw(search, MW_SAMPLES_A_STORE))
        return;
    bool is_long = mw_search_may_be_unoptimised(search);
    bool leaves = (is_long || (search->loop && search->loop->counter.ip)) && mw_search_draw(search, 2);
    mw_search_restart(search, is_long ? MW_LONG_REPLAY_READS : MW_REPLAY_READS);
    for (unsigned steps = 0, stores = 0; steps < (is_long ? MW_LONG_REPLAY_STEPS : UPCOMING_STEPS); steps++) {
        struct mw_instruction instruction = mw_search_upcoming(search);
        uint64_t address;
        if ((instruction.access_flags & MW_SAMPLE_STORE) && !mw_search_in_frame(search, &instruction) &&
            mw_machine_address(&search->machine, &instruction, &address) &&
            mw_search_draw(search, ++stores)) {
            search->sample->store_address = address;
            search->sample->to_store = instruction.ip - search->sample->ip;
        }
        if (leaves && may_end_loop(search->loop, &instruction)) {
            search->machine.registers[MW_REG_IP] = search->loop->end;
            leaves = false;
        } else if (!mw_machine_replay(&search->machine, &instruction)) {
            return;
        }
    }
}
