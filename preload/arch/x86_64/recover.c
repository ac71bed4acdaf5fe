/*
 * The code before the access is run again. Failing that, as in a pointer chase, the same instruction's next
 * access stands in.
 */
#include "recover.h"

#include "rerun.h"
#include "vectors.h"

#define LOOP_STEPS 64

static void give_up(struct mw_search *search, const struct mw_instruction *access)
{
    search->sample->ip = access->ip;
    search->sample->flags = MW_SAMPLE_UNRESOLVED;
}

/* Runs the machine on from the sample until the instruction at `ip` comes round again. */
static bool take_again(struct mw_search *search, uintptr_t ip, unsigned most_steps)
{
    unsigned how = search->machine.reads_left ? MW_SAMPLE_REPLAYED : MW_SAMPLE_FORWARD;
    for (unsigned steps = 0; steps < most_steps; steps++) {
        struct mw_instruction instruction = mw_search_upcoming(search);
        if (instruction.ip == ip)
            return mw_search_take(search, instruction, how);
        if (!(search->loop ? mw_machine_replay : mw_machine_step)(&search->machine, &instruction))
            break;
    }
    return false;
}

static bool take_next_turn(struct mw_search *search, uintptr_t ip)
{
    mw_search_restart(search, 0);
    return take_again(search, ip, LOOP_STEPS);
}

static bool take_replayed_turn(struct mw_search *search, uintptr_t ip)
{
    bool is_long = mw_search_may_be_unoptimised(search);
    mw_search_restart(search, is_long ? MW_LONG_REPLAY_READS : MW_REPLAY_READS);
    return take_again(search, ip, is_long ? MW_LONG_REPLAY_STEPS : LOOP_STEPS);
}

/* Only a function that loops is likely to have its frame still. */
static enum mw_rerun reading_for(const struct mw_search *search)
{
    return search->loop ? MW_RERUN_READING_FRAME : MW_RERUN_READING;
}

static bool take_rerun(struct mw_search *search, struct mw_instruction load, enum mw_rerun how)
{
    static const unsigned flags[] = { [MW_RERUN_READING] = MW_SAMPLE_REPLAYED,
                                      [MW_RERUN_READING_FRAME] = MW_SAMPLE_REPLAYED,
                                      [MW_RERUN_GUESSING] = MW_SAMPLE_FORWARD };
    mw_search_restart(search, 0);
    search->machine.known &= ~load.written;
    return mw_rerun_for_address(&search->machine, &search->decoder->code, &load, how) &&
           mw_search_take(search, load, flags[how]);
}

/* The first access through what the load gave, which in a linked structure is to the next node. */
static void take_dependent(struct mw_search *search, const struct mw_instruction *load)
{
    mw_search_restart(search, 0);
    struct mw_machine without = search->machine;
    without.known &= ~load->written;
    for (unsigned steps = 0; steps < MW_FORWARD_STEPS; steps++) {
        struct mw_instruction instruction = mw_search_upcoming(search);
        uint64_t address;
        if (!mw_machine_address(&without, &instruction, &address) &&
            mw_search_take(search, instruction, MW_SAMPLE_FORWARD))
            return;
        mw_machine_step(&without, &instruction);
        if (!mw_machine_step(&search->machine, &instruction))
            return;
    }
}

/* Surest first. An unrelated access never stands in: it would be blamed for this one's wait. */
void mw_recover_overwritten(struct mw_search *search, struct mw_instruction load)
{
    /* Then a guess can miss only the place, and not the array. */
    bool keeps_array = load.access.scale > 1 && !(load.written >> load.access.base & 1);
    if (take_rerun(search, load, MW_RERUN_EXACTLY) || take_next_turn(search, load.ip) ||
        take_rerun(search, load, reading_for(search)) ||
        (keeps_array && take_rerun(search, load, MW_RERUN_GUESSING)) || take_replayed_turn(search, load.ip))
        return;
    take_dependent(search, &load);
    if (!search->sample->address)
        give_up(search, &load);
}

static bool take_lane(struct mw_search *search, const struct mw_machine *before, struct mw_instruction gather)
{
    search->machine = *before;
    return mw_rerun_for_address(&search->machine, &search->decoder->code, &gather, reading_for(search)) &&
           mw_search_take(search, gather, MW_SAMPLE_REPLAYED);
}

void mw_recover_gather(struct mw_search *search, struct mw_instruction gather)
{
    struct mw_machine before = search->machine;
    before.follows_vectors = true;
    before.lane = mw_search_choose(search, MW_MACHINE_LANES);
    if (take_lane(search, &before, gather))
        return;
    const struct mw_loop *loop = search->loop && gather.ip >= search->loop->head ? search->loop : nullptr;
    mw_vectors_recall(&before, loop, &search->decoder->code, gather.ip);
    if (take_lane(search, &before, gather))
        return;
    search->machine = before;
    search->machine.known &= ~gather.written;
    search->machine.registers[MW_REG_IP] = gather.ip + gather.length;
    search->machine.reads_left = MW_LONG_REPLAY_READS;
    if (!take_again(search, gather.ip, MW_LONG_REPLAY_STEPS))
        give_up(search, &gather);
}
