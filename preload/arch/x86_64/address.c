/*
 * An interrupt is taken after the instruction that kept the processor waiting, so the access is that of the
 * previous instruction. Two things can hide it. The sample may sit where a jump lands, and then it may
 * not be known what ran last: one of the next accesses stands in. Or the load has overwritten its own address
 * register: then the code before it is run again, and failing that, as in a pointer chase, the same
 * instruction's next access stands in.
 */
#include "address.h"

#include "arrival.h"
#include "rerun.h"
#include "vectors.h"

#define FORWARD_STEPS 24
#define BACKWARD_STEPS 3
#define LOOP_STEPS 64
#define REPLAY_READS 12
#define LONG_LOOP_STEPS 256
#define LONG_REPLAY_READS 40
#define DIRECTION_FLAG 0x400

struct search {
    struct mw_decoder *decoder;
    const uint64_t *registers;
    struct mw_loop *loop; /* NULL unless the sample is in one */
    struct mw_machine machine;
    struct mw_sample_record *sample;
};

static void restart(struct search *search, unsigned reads)
{
    search->machine = mw_machine_of(search->registers);
    search->machine.thread_pointer = search->decoder->thread_pointer;
    search->machine.reads_left = reads;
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

static void give_up(struct search *search, const struct mw_instruction *access)
{
    search->sample->ip = access->ip;
    search->sample->flags = MW_SAMPLE_UNRESOLVED;
}

static bool take_finished(struct search *search, struct mw_instruction instruction, unsigned how)
{
    search->machine.known &= ~instruction.written;
    if (instruction.base_moves) {
        bool backwards =
            instruction.access.base != MW_REG_SP && (search->registers[MW_REG_FLAGS] & DIRECTION_FLAG);
        instruction.access.displacement -= backwards ? -instruction.base_moves : instruction.base_moves;
        search->machine.known = MW_SAMPLED_REGISTERS;
    }
    return take(search, instruction, how);
}

static bool in_frame(const struct search *search, const struct mw_instruction *instruction)
{
    const struct mw_access *access = &instruction->access;
    return access->index == MW_OPERAND_NONE &&
           (access->base == MW_REG_IP || mw_access_in_frame(access, search->registers));
}

static struct mw_instruction upcoming(struct search *search)
{
    return mw_code_at(&search->decoder->code, search->machine.registers[MW_REG_IP]);
}

/*
 * Takes any one of the accesses of the first stretch of code that has some, so that a loop's first array
 * does not get all its samples. Spills, locals and plain globals are what a thread waits for least, and come
 * last. True if there were no others up to a call or return.
 */
static bool take_forward(struct search *search)
{
    unsigned candidates = 0;
    restart(search, 0);
    for (unsigned steps = 0; steps < FORWARD_STEPS; steps++) {
        struct mw_instruction instruction = upcoming(search);
        uint64_t address;
        if (!instruction.access_flags || !mw_machine_address(&search->machine, &instruction, &address)) {
            /* nothing to take */
        } else if (in_frame(search, &instruction)) {
            if (!search->sample->address)
                take(search, instruction, MW_SAMPLE_FORWARD);
        } else if (draw(search, ++candidates)) {
            take(search, instruction, MW_SAMPLE_FORWARD);
        }
        if (!mw_machine_step(&search->machine, &instruction) ||
            (instruction.operation == MW_OP_JUMP_IF && search->sample->address))
            return !candidates && instruction.operation == MW_OP_LEAVE;
    }
    return false;
}

/* Where paths meet to leave a function, as after `if (counted) object->count++`, its pops are no stand-in. */
static void take_at_branch(struct search *search, struct mw_arrival arrival)
{
    if (!take_forward(search) || arrival.last.operation >= MW_OP_JUMP)
        return;
    restart(search, 0);
    take_finished(search, arrival.last, MW_SAMPLE_FORWARD);
}

/* Runs the machine on from the sample until the instruction at `ip` comes round again. */
static bool take_again(struct search *search, uintptr_t ip, unsigned most_steps)
{
    unsigned how = search->machine.reads_left ? MW_SAMPLE_REPLAYED : MW_SAMPLE_FORWARD;
    for (unsigned steps = 0; steps < most_steps; steps++) {
        struct mw_instruction instruction = upcoming(search);
        if (instruction.ip == ip)
            return take(search, instruction, how);
        if (!mw_machine_step(&search->machine, &instruction) &&
            !(search->loop && mw_machine_call_or_return(&search->machine, &instruction)))
            break;
    }
    return false;
}

static bool take_next_turn(struct search *search, uintptr_t ip)
{
    restart(search, 0);
    return take_again(search, ip, LOOP_STEPS);
}

/* Unoptimised code has a frame pointer, and takes far more steps and loads for a turn of its loop. */
static bool take_replayed_turn(struct search *search, uintptr_t ip)
{
    bool is_long =
        search->loop && mw_access_in_frame(&(struct mw_access){ .base = MW_REG_BP }, search->registers);
    restart(search, is_long ? LONG_REPLAY_READS : REPLAY_READS);
    return take_again(search, ip, is_long ? LONG_LOOP_STEPS : LOOP_STEPS);
}

static bool take_rerun(struct search *search, struct mw_instruction load, enum mw_rerun how)
{
    static const unsigned flags[] = { [MW_RERUN_READING] = MW_SAMPLE_REPLAYED,
                                      [MW_RERUN_READING_FRAME] = MW_SAMPLE_REPLAYED,
                                      [MW_RERUN_GUESSING] = MW_SAMPLE_FORWARD };
    restart(search, 0);
    search->machine.known &= ~load.written;
    return mw_rerun_for_address(&search->machine, &search->decoder->code, &load, how) &&
           take(search, load, flags[how]);
}

/* The first access through what the load gave, which in a linked structure is to the next node. */
static void take_dependent(struct search *search, const struct mw_instruction *load)
{
    restart(search, 0);
    struct mw_machine without = search->machine;
    without.known &= ~load->written;
    for (unsigned steps = 0; steps < FORWARD_STEPS; steps++) {
        struct mw_instruction instruction = upcoming(search);
        uint64_t address;
        if (!mw_machine_address(&without, &instruction, &address) &&
            take(search, instruction, MW_SAMPLE_FORWARD))
            return;
        mw_machine_step(&without, &instruction);
        if (!mw_machine_step(&search->machine, &instruction))
            return;
    }
}

/* Surest first. An unrelated access never stands in: it would be blamed for this one's wait. */
static void take_overwritten(struct search *search, struct mw_instruction load)
{
    /* Then a guess can miss only the place, and not the array. */
    bool keeps_array = load.access.scale > 1 && !(load.written >> load.access.base & 1);
    /* Only a function that loops is likely to have its frame still. */
    enum mw_rerun reading = search->loop ? MW_RERUN_READING_FRAME : MW_RERUN_READING;
    if (take_rerun(search, load, MW_RERUN_EXACTLY) || take_next_turn(search, load.ip) ||
        take_rerun(search, load, reading) || (keeps_array && take_rerun(search, load, MW_RERUN_GUESSING)) ||
        take_replayed_turn(search, load.ip))
        return;
    take_dependent(search, &load);
    if (!search->sample->address)
        give_up(search, &load);
}

static bool take_lane(struct search *search, const struct mw_machine *before, struct mw_instruction gather)
{
    search->machine = *before;
    return mw_rerun_for_address(&search->machine, &search->decoder->code, &gather, MW_RERUN_READING_FRAME) &&
           take(search, gather, MW_SAMPLE_REPLAYED);
}

/* For a gather or scatter, with the machine as it was just before. Its index has to be worked out again. */
static void take_gather(struct search *search, struct mw_instruction gather)
{
    struct mw_machine before = search->machine;
    before.follows_vectors = true;
    if (take_lane(search, &before, gather))
        return;
    const struct mw_loop *loop = search->loop && gather.ip >= search->loop->head ? search->loop : NULL;
    mw_vectors_recall(&before, loop, &search->decoder->code, gather.ip);
    if (take_lane(search, &before, gather))
        return;
    search->machine = before;
    search->machine.known &= ~gather.written;
    search->machine.registers[MW_REG_IP] = gather.ip + gather.length;
    search->machine.reads_left = LONG_REPLAY_READS;
    if (!take_again(search, gather.ip, LONG_LOOP_STEPS))
        give_up(search, &gather);
}

/* The quick instructions after a load can retire with it, and then the interrupt comes that much later. */
static void take_earlier_load(struct search *search, struct mw_instruction instruction)
{
    for (unsigned steps = 0; steps < BACKWARD_STEPS && instruction.quick && !instruction.access_flags;
         steps++) {
        mw_machine_undo(&search->machine, &instruction);
        instruction = mw_code_before(&search->decoder->code, instruction.ip);
    }
    if (instruction.lanes)
        take_gather(search, instruction);
    else if ((instruction.access_flags & MW_SAMPLE_LOAD) && instruction.operation < MW_OP_JUMP &&
             !instruction.base_moves && !in_frame(search, &instruction))
        take_finished(search, instruction, 0);
}

/* A thread waits for the load of `a[i] += x` and hardly ever for its store, so the data would seem read-only.
 */
static void look_for_store(struct search *search)
{
    struct mw_sample_record *sample = search->sample;
    bool reloads = false, may_store = false;
    restart(search, sample->flags & MW_SAMPLE_REPLAYED ? REPLAY_READS : 0);
    for (unsigned steps = 0; steps < FORWARD_STEPS * (sample->flags & MW_SAMPLE_REPLAYED ? 3 : 1); steps++) {
        struct mw_instruction instruction = upcoming(search);
        uint64_t address;
        bool stores = instruction.access_flags & MW_SAMPLE_STORE;
        bool is_known = stores && mw_machine_address(&search->machine, &instruction, &address);
        reloads |= (instruction.access_flags & MW_SAMPLE_LOAD) && in_frame(search, &instruction);
        may_store |= stores && !is_known && reloads;
        if (is_known && (address ^ sample->address) < MW_CACHE_LINE_BYTES)
            sample->flags |= address == sample->address ? MW_SAMPLE_THEN_STORED : MW_SAMPLE_LINE_STORED;
        if ((sample->flags & MW_SAMPLE_THEN_STORED) || !mw_machine_step(&search->machine, &instruction))
            break;
    }
    if (!may_store || (sample->flags & (MW_SAMPLE_THEN_STORED | MW_SAMPLE_LINE_STORED)))
        return;
    struct mw_instruction load = mw_code_at(&search->decoder->code, sample->ip);
    restart(search, 0);
    if (mw_rerun_meets_store(&search->machine, &search->decoder->code, &load))
        sample->flags |= MW_SAMPLE_LINE_STORED;
}

static void find_access(struct search *search)
{
    restart(search, 0);
    struct mw_instruction current = mw_code_at(&search->decoder->code, search->registers[MW_REG_IP]);
    if (current.repeats && search->registers[MW_REG_CX]) { /* interrupted part of the way through */
        take(search, current, 0);
        return;
    }
    struct mw_arrival arrival = mw_arrival_at(&search->decoder->code, search->registers);
    struct mw_instruction previous = arrival.last;
    if (previous.operation == MW_OP_OPAQUE)
        return;
    if (current.lanes && !previous.access_flags) /* it too can be interrupted part of the way */
        take_gather(search, current);
    else if (!arrival.is_sure || previous.operation >= MW_OP_JUMP)
        take_at_branch(search, arrival);
    else if (!previous.access_flags || previous.lanes)
        take_earlier_load(search, previous);
    else if (!take_finished(search, previous, 0))
        take_overwritten(search, previous);
    if (search->sample->address && !(search->sample->flags & MW_SAMPLE_STORE))
        look_for_store(search);
}

void mw_address_find(struct mw_decoder *decoder, const uint64_t *registers, struct mw_sample_record *sample)
{
    struct search search = { .decoder = decoder, .registers = registers, .sample = sample };
    mw_code_begin(&decoder->code);
    search.loop = mw_loop_at(&decoder->loops, &decoder->code, registers);
    find_access(&search);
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
