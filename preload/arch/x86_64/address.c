/*
 * An interrupt is taken after the instruction that kept the processor waiting, so the access is that of the
 * previous instruction. Two things can hide it. The sample may sit where a jump lands, and then nobody
 * knows what ran last: one of the next accesses stands in. Or the load has overwritten its own address
 * register, as in a pointer chase: then the same instruction's next access stands in.
 */
#include "address.h"

#include "machine.h"

#include <string.h>

#define FORWARD_STEPS 24
#define BACKWARD_STEPS 3
#define LOOP_STEPS 64
#define REPLAY_READS 12
#define CACHE_LINE_BYTES 64
#define DIRECTION_FLAG 0x400
/* A frame pointer lies within this of the stack pointer. */
#define FRAME_REACH (1u << 20)

struct search {
    struct mw_decoder *decoder;
    const uint64_t *registers;
    struct mw_loop *loop; /* NULL unless the sample is in one that has a counter */
    struct mw_machine machine;
    struct mw_sample_record *sample;
};

static void restart(struct search *search, unsigned reads)
{
    memcpy(search->machine.registers, search->registers, sizeof(search->machine.registers));
    search->machine.known = UINT32_MAX;
    search->machine.thread_pointer = search->decoder->thread_pointer;
    search->machine.reads_left = reads;
    search->machine.store_count = 0;
}

/* True one time in `choices`. */
static bool draw(struct search *search, unsigned choices)
{
    search->decoder->draws = search->decoder->draws * 6364136223846793005u + search->sample->time_ns + 1;
    return (search->decoder->draws >> 33) % choices == 0;
}

static bool take(struct search *search, struct mw_instruction instruction, unsigned how)
{
    uint64_t address;
    if (instruction.copies && draw(search, 2)) {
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

static bool take_finished(struct search *search, struct mw_instruction instruction)
{
    search->machine.known &= ~instruction.written;
    if (instruction.base_moves) {
        bool backwards =
            instruction.access.base != MW_REG_SP && (search->registers[MW_REG_FLAGS] & DIRECTION_FLAG);
        instruction.access.displacement -= backwards ? -instruction.base_moves : instruction.base_moves;
        search->machine.known = UINT32_MAX;
    }
    return take(search, instruction, 0);
}

static bool in_frame(const struct search *search, const struct mw_instruction *instruction)
{
    const uint64_t *registers = search->registers;
    return instruction->access.index == MW_OPERAND_NONE &&
           (instruction->access.base == MW_REG_SP || instruction->access.base == MW_REG_IP ||
            (instruction->access.base == MW_REG_BP &&
             registers[MW_REG_BP] - registers[MW_REG_SP] < FRAME_REACH));
}

static struct mw_instruction upcoming(struct search *search)
{
    return mw_code_at(&search->decoder->code, search->machine.registers[MW_REG_IP]);
}

/*
 * Takes any one of the accesses of the first stretch of code that has some, so that a loop's first array
 * does not get all its samples. Spills, locals and plain globals are what a thread waits for least, and come
 * last.
 */
static void take_forward(struct search *search, bool frame_will_do)
{
    unsigned candidates = 0;
    restart(search, 0);
    for (unsigned steps = 0; steps < FORWARD_STEPS; steps++) {
        struct mw_instruction instruction = upcoming(search);
        uint64_t address;
        if (!instruction.access_flags || !mw_machine_address(&search->machine, &instruction, &address)) {
            /* nothing to take */
        } else if (in_frame(search, &instruction)) {
            if (frame_will_do && !search->sample->address)
                take(search, instruction, MW_SAMPLE_FORWARD);
        } else if (draw(search, ++candidates)) {
            take(search, instruction, MW_SAMPLE_FORWARD);
        }
        if (!mw_machine_step(&search->machine, &instruction) ||
            (instruction.operation == MW_OP_JUMP_IF && search->sample->address))
            return;
    }
}

static bool take_next_turn(struct search *search, uintptr_t ip, unsigned reads)
{
    restart(search, reads);
    for (unsigned steps = 0; steps < LOOP_STEPS; steps++) {
        struct mw_instruction instruction = upcoming(search);
        if (instruction.ip == ip)
            return take(search, instruction, reads ? MW_SAMPLE_REPLAYED : MW_SAMPLE_FORWARD);
        if (!mw_machine_step(&search->machine, &instruction) &&
            !(search->loop && mw_machine_call_or_return(&search->machine, &instruction)))
            break;
    }
    return false;
}

static struct mw_instruction before(struct search *search, const struct mw_instruction *instruction)
{
    struct mw_instruction none = { .operation = MW_OP_INVALID };
    if (instruction->entered || !instruction->previous)
        return none;
    return mw_code_at(&search->decoder->code, instruction->ip - instruction->previous);
}

/* The quick instructions after a load can retire with it, and then the interrupt comes that much later. */
static void take_earlier_load(struct search *search, struct mw_instruction instruction)
{
    for (unsigned steps = 0; steps < BACKWARD_STEPS && instruction.quick && !instruction.access_flags;
         steps++) {
        mw_machine_undo(&search->machine, &instruction);
        instruction = mw_code_placed_at(&search->decoder->code, instruction.ip);
        instruction = before(search, &instruction);
    }
    if ((instruction.access_flags & MW_SAMPLE_LOAD) && instruction.operation < MW_OP_JUMP &&
        !instruction.base_moves && !in_frame(search, &instruction))
        take_finished(search, instruction);
}

/* A compare and the branch after it retire as one. */
static struct mw_instruction last_run(struct search *search, const struct mw_instruction *current)
{
    struct mw_instruction previous = before(search, current);
    if (previous.operation != MW_OP_JUMP_IF)
        return previous;
    previous = mw_code_placed_at(&search->decoder->code, previous.ip);
    struct mw_instruction compare = before(search, &previous);
    return compare.access_flags && compare.written == 1u << MW_REG_FLAGS ? compare : previous;
}

/* A thread waits for the load of `a[i] += x` and hardly ever for its store, so the data would seem read-only.
 */
static void look_for_store(struct search *search)
{
    struct mw_sample_record *sample = search->sample;
    bool reloads = false;
    restart(search, sample->flags & MW_SAMPLE_REPLAYED ? REPLAY_READS : 0);
    for (unsigned steps = 0; steps < FORWARD_STEPS * (sample->flags & MW_SAMPLE_REPLAYED ? 3 : 1); steps++) {
        struct mw_instruction instruction = upcoming(search);
        uint64_t address;
        bool stores = instruction.access_flags & MW_SAMPLE_STORE;
        bool is_known = stores && mw_machine_address(&search->machine, &instruction, &address);
        /* Unoptimised code works every address out anew from its frame, which has changed since the sample.
         */
        reloads |= instruction.access_flags && instruction.access.base == MW_REG_BP &&
                   in_frame(search, &instruction);
        if (stores && !is_known && reloads)
            sample->flags |= MW_SAMPLE_LINE_STORED;
        else if (is_known && (address ^ sample->address) < CACHE_LINE_BYTES)
            sample->flags |= address == sample->address ? MW_SAMPLE_THEN_STORED : MW_SAMPLE_LINE_STORED;
        if ((sample->flags & MW_SAMPLE_THEN_STORED) || !mw_machine_step(&search->machine, &instruction))
            return;
    }
}

static void find_access(struct search *search)
{
    restart(search, 0);
    struct mw_instruction current = mw_code_placed_at(&search->decoder->code, search->registers[MW_REG_IP]);
    if (current.repeats && search->registers[MW_REG_CX]) { /* interrupted part of the way through */
        take(search, current, 0);
        return;
    }
    struct mw_instruction previous = last_run(search, &current);
    if (previous.operation == MW_OP_OPAQUE)
        return;
    if (previous.operation >= MW_OP_JUMP)
        take_forward(search, true);
    else if (!previous.access_flags)
        take_earlier_load(search, previous);
    else if (!take_finished(search, previous) && !take_next_turn(search, previous.ip, 0) &&
             !take_next_turn(search, previous.ip, REPLAY_READS))
        take_forward(search, false);
    if (search->sample->address && !(search->sample->flags & MW_SAMPLE_STORE))
        look_for_store(search);
}

void mw_address_find(struct mw_decoder *decoder, const uint64_t *registers, struct mw_sample_record *sample)
{
    struct search search = { .decoder = decoder, .registers = registers, .sample = sample };
    mw_code_begin(&decoder->code);
    search.loop = mw_loop_at(&decoder->loops, &decoder->code, registers);
    find_access(&search);
    if (search.loop && !decoder->unevenly_sampled)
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
