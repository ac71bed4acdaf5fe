/*
 * An interrupt is taken after the instruction that kept the processor waiting, so the access is that of the
 * previous instruction. Where a jump lands it may not be known what ran last, and one of the next accesses
 * stands in.
 */
#include "address.h"

#include "arrival.h"
#include "recover.h"
#include "stores.h"

#define BACKWARD_STEPS 3
#define DIRECTION_FLAG 0x400

static bool take_finished(struct mw_search *search, struct mw_instruction instruction, unsigned how)
{
    search->machine.known &= ~instruction.written;
    if (instruction.base_moves) {
        bool backwards =
            instruction.access.base != MW_REG_SP && (search->registers[MW_REG_FLAGS] & DIRECTION_FLAG);
        instruction.access.displacement -= backwards ? -instruction.base_moves : instruction.base_moves;
        search->machine.known = MW_SAMPLED_REGISTERS;
    }
    return mw_search_take(search, instruction, how);
}

/*
 * Takes any one of the accesses of the first stretch of code that has some, so that a loop's first array
 * does not get all its samples. Spills, locals and plain globals are what a thread waits for least, and come
 * last. True if there were no others up to a call or return.
 */
static bool take_forward(struct mw_search *search)
{
    unsigned candidates = 0;
    mw_search_restart(search, 0);
    for (unsigned steps = 0; steps < MW_FORWARD_STEPS; steps++) {
        struct mw_instruction instruction = mw_search_upcoming(search);
        uint64_t address;
        if (!instruction.access_flags || !mw_machine_address(&search->machine, &instruction, &address)) {
            /* nothing to take */
        } else if (mw_search_in_frame(search, &instruction)) {
            if (!search->sample->address)
                mw_search_take(search, instruction, MW_SAMPLE_FORWARD);
        } else if (mw_search_draw(search, ++candidates)) {
            mw_search_take(search, instruction, MW_SAMPLE_FORWARD);
        }
        if (!mw_machine_step(&search->machine, &instruction) ||
            (instruction.operation == MW_OP_JUMP_IF && search->sample->address))
            return !candidates && instruction.operation == MW_OP_LEAVE;
    }
    return false;
}

/* Where paths meet to leave a function, as after `if (counted) object->count++`, its pops are no stand-in. */
static void take_at_branch(struct mw_search *search, struct mw_arrival arrival)
{
    if (!take_forward(search) || arrival.last.operation >= MW_OP_JUMP)
        return;
    mw_search_restart(search, 0);
    take_finished(search, arrival.last, MW_SAMPLE_FORWARD);
}

/* The quick instructions after a load can retire with it, and then the interrupt comes that much later. */
static void take_earlier_load(struct mw_search *search, struct mw_instruction instruction)
{
    for (unsigned steps = 0; steps < BACKWARD_STEPS && instruction.quick && !instruction.access_flags;
         steps++) {
        mw_machine_undo(&search->machine, &instruction);
        instruction = mw_code_before(&search->decoder->code, instruction.ip);
    }
    if (instruction.lanes)
        mw_recover_gather(search, instruction);
    else if ((instruction.access_flags & MW_SAMPLE_LOAD) && instruction.operation < MW_OP_JUMP &&
             !instruction.base_moves && !mw_search_in_frame(search, &instruction))
        take_finished(search, instruction, 0);
}

static void find_access(struct mw_search *search)
{
    mw_search_restart(search, 0);
    struct mw_instruction current = mw_code_at(&search->decoder->code, search->registers[MW_REG_IP]);
    if (current.repeats && search->registers[MW_REG_CX]) { /* interrupted part of the way through */
        mw_search_take(search, current, 0);
        return;
    }
    struct mw_arrival arrival = mw_arrival_at(&search->decoder->code, search->registers);
    struct mw_instruction previous = arrival.last;
    if (previous.operation == MW_OP_OPAQUE)
        return;
    if (current.lanes && !previous.access_flags) /* it too can be interrupted part of the way */
        mw_recover_gather(search, current);
    else if (!arrival.is_sure || previous.operation >= MW_OP_JUMP)
        take_at_branch(search, arrival);
    else if (!previous.access_flags || previous.lanes)
        take_earlier_load(search, previous);
    else if (!take_finished(search, previous, 0))
        mw_recover_overwritten(search, previous);
    if (search->sample->address && !(search->sample->flags & MW_SAMPLE_STORE))
        mw_stores_find_update(search);
}

void mw_address_find(struct mw_decoder *decoder, const uint64_t *registers, struct mw_sample_record *sample)
{
    struct mw_search search = { .decoder = decoder, .registers = registers, .sample = sample };
    mw_code_begin(&decoder->code);
    decoder->memory.count = 0;
    search.loop = mw_loop_at(&decoder->loops, &decoder->code, registers);
    find_access(&search);
    mw_stores_find_upcoming(&search);
    if (search.loop && search.loop->counter.ip && !decoder->unevenly_sampled)
        mw_loop_follow(search.loop, &decoder->code, registers, sample);
}

int mw_address_probe(struct mw_text *why)
{
    /* Also has the loader bind the decoder's own calls, which it cannot do on the drain thread. */
    static const uint8_t load[] = { 0x48, 0x8b, 0x07 };
    struct mw_instruction instruction;
    uintptr_t target;
    mw_instruction_decode(load, sizeof(load), 1, &instruction);
    if (!mw_instruction_measure(load, sizeof(load), 1, &target))
        mw_text_add(why, "this build has no Zydis, so samples get no address. Install Zydis 4 and rebuild.");
    return 0;
}
