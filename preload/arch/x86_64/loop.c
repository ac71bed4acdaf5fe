/*
 * A loop is the code from a backward jump's target to that jump, with no other loop inside. Running a few
 * turns of it on the sampled registers, straight through and without memory, shows what moves by a constant
 * step. The counter is the address of an array that it walks, if there is one, since that carries on from one
 * row to the next where an index starts again. Otherwise it is a register.
 */
#include "loop.h"

#include "unwind/modules.h"

#include <string.h>

#define MOST_INSTRUCTIONS 256
/* Only code that a recent sample came this near to is looked at: most programs spend no time in loops. */
#define NEAR_BYTES 512
/* A register that the loop leaves alone, and that has moved by no more than this, counts its runs. */
#define FEW_RUNS 64
#define WRAPPING_STEP (1 << 24)
#define TRIAL_TURNS 3
#define CALLER_SAVED                                                                                         \
    (MW_BIT(MW_REG_AX) | MW_BIT(MW_REG_CX) | MW_BIT(MW_REG_DX) | MW_BIT(MW_REG_SI) | MW_BIT(MW_REG_DI) |     \
     15u << MW_REG_R8)

#define FOR_EACH_INSTRUCTION(instruction, code, loop)                                                        \
    for (struct mw_instruction instruction = mw_code_at(code, (loop)->head);                                 \
         (instruction).length && (instruction).ip < (loop)->end;                                             \
         (instruction) = mw_code_at(code, (instruction).ip + (instruction).length))

static bool jumps(const struct mw_instruction *instruction)
{
    return instruction->operation == MW_OP_JUMP || instruction->operation == MW_OP_JUMP_IF;
}

static bool jumps_back(const struct mw_instruction *instruction)
{
    return jumps(instruction) && (uintptr_t)instruction->immediate <= instruction->ip;
}

static bool ends_stretch(const struct mw_instruction *instruction)
{
    return jumps_back(instruction) || instruction->operation == MW_OP_INVALID ||
           (instruction->operation == MW_OP_LEAVE && !mw_instruction_is_call(instruction));
}

static struct mw_instruction end_of_stretch(struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction instruction = mw_code_at(code, ip);
    for (unsigned count = 1; count < MOST_INSTRUCTIONS && !ends_stretch(&instruction); count++)
        instruction = mw_code_at(code, instruction.ip + instruction.length);
    return instruction;
}

/* A hash or a remainder can move steadily for a few turns, and then does not. */
static bool is_linear(const struct mw_instruction *instruction)
{
    static const uint64_t linear = MW_BIT(MW_OP_OTHER) | MW_BIT(MW_OP_MOVE) | MW_BIT(MW_OP_MOVE_SIGNED) |
                                   MW_BIT(MW_OP_LOAD_ADDRESS) | MW_BIT(MW_OP_ADD) | MW_BIT(MW_OP_SUBTRACT) |
                                   MW_BIT(MW_OP_MULTIPLY) | MW_BIT(MW_OP_SHIFT_LEFT);
    return linear & MW_BIT(instruction->operation);
}

/* Whatever the convention says, what the loop needs survives its calls: the compiler knew the callee. */
static void run_one(struct mw_machine *machine, const struct mw_loop *loop,
                    const struct mw_instruction *instruction)
{
    uintptr_t next = instruction->ip + instruction->length;
    mw_machine_step(machine, instruction);
    if (!is_linear(instruction))
        machine->known &= ~(instruction->written & ~MW_BIT(MW_REG_SP));
    if (mw_instruction_is_call(instruction))
        machine->known &= ~MW_BIT(MW_REG_AX);
    machine->registers[MW_REG_IP] = next < loop->end ? next : loop->head;
}

void mw_loop_run_to(struct mw_machine *machine, const struct mw_loop *loop, struct mw_code *code,
                    uintptr_t ip)
{
    unsigned count = 0;
    do {
        struct mw_instruction instruction = mw_code_at(code, machine->registers[MW_REG_IP]);
        run_one(machine, loop, &instruction);
    } while (machine->registers[MW_REG_IP] != ip && ++count < MOST_INSTRUCTIONS);
    if (count == MOST_INSTRUCTIONS)
        machine->known = 0;
}

static bool fit_32_bits(uint64_t a, uint64_t b)
{
    return (a | b) <= UINT32_MAX;
}

int64_t mw_step_between(uint64_t from, uint64_t to)
{
    return fit_32_bits(from, to) ? (int32_t)(to - from) : (int64_t)(to - from);
}

static bool wraps(int64_t step)
{
    return step > WRAPPING_STEP || step < -WRAPPING_STEP;
}

/* `turns` are machines at one instruction in successive turns. 0 unless the address moves steadily. */
static int64_t steady_step(const struct mw_machine *turns, const struct mw_instruction *instruction)
{
    uint64_t values[TRIAL_TURNS];
    for (unsigned turn = 0; turn < TRIAL_TURNS; turn++)
        if (!mw_machine_address(&turns[turn], instruction, &values[turn]))
            return 0;
    int64_t step = mw_step_between(values[0], values[1]);
    return step == mw_step_between(values[1], values[2]) ? step : 0;
}

static void choose_register(struct mw_loop *loop, const struct mw_machine *turns)
{
    for (unsigned name = 0; name < MW_REGISTERS; name++) {
        struct mw_instruction value = { .ip = loop->head,
                                        .access = { .base = name, .index = MW_OPERAND_NONE } };
        int64_t step = name == MW_REG_FLAGS || name == MW_REG_IP ? 0 : steady_step(turns, &value);
        loop->stepped |= step ? MW_BIT(name) : 0;
        if (step && (!loop->counter.ip || !wraps(step)))
            loop->counter = value;
    }
}

static void choose_counter(struct mw_loop *loop, struct mw_code *code)
{
    struct mw_machine turns[TRIAL_TURNS], machine = mw_machine_of(loop->registers);
    for (unsigned turn = 0; turn < TRIAL_TURNS; turn++) {
        mw_loop_run_to(&machine, loop, code, loop->head);
        turns[turn] = machine;
    }
    choose_register(loop, turns);
    bool walks = false;
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        int64_t step = !walks && instruction.access_flags ? steady_step(turns, &instruction) : 0;
        if (step && !wraps(step)) {
            loop->counter = instruction;
            walks = true;
        }
        loop->written |= instruction.written | (mw_instruction_is_call(&instruction) ? CALLER_SAVED : 0);
        for (unsigned turn = 0; turn < TRIAL_TURNS && !walks; turn++)
            run_one(&turns[turn], loop, &instruction);
    }
}

/*
 * Earlier jumps to the head may each be a `continue`. They may as well close an inner loop with the same
 * head, so the code before them is a stretch of its own.
 */
static struct mw_loop examine(struct mw_code *code, const uint64_t *registers)
{
    uintptr_t ip = registers[MW_REG_IP];
    struct mw_instruction last = end_of_stretch(code, ip);
    uintptr_t head = (uintptr_t)last.immediate, start = head;
    struct mw_loop loop = { .start = ip, .end = last.ip + last.length };
    if (!jumps_back(&last) || head > ip) {
        loop.end = jumps_back(&last) ? head : loop.end;
        return loop;
    }
    struct mw_instruction jump = end_of_stretch(code, head);
    while (jump.ip < last.ip && jumps_back(&jump) && (uintptr_t)jump.immediate == head) {
        start = jump.ip + jump.length;
        jump = end_of_stretch(code, start);
    }
    if (jump.ip == last.ip) {
        loop.head = head;
        loop.start = start;
        memcpy(loop.registers, registers, sizeof(loop.registers));
        choose_counter(&loop, code);
    }
    return loop;
}

/* Returns whether a recent sample was near this one, which then becomes one of them. */
static bool revisit(struct mw_loops *loops, uintptr_t ip)
{
    bool near = false;
    for (unsigned i = 0; i < MW_RECENT_SAMPLES; i++)
        near |= ip - loops->recent_ips[i] + NEAR_BYTES < (uintptr_t)2 * NEAR_BYTES;
    loops->recent_ips[loops->samples++ % MW_RECENT_SAMPLES] = ip;
    return near;
}

struct mw_loop *mw_loop_at(struct mw_loops *loops, struct mw_code *code, const uint64_t *registers)
{
    uintptr_t ip = registers[MW_REG_IP];
    if (loops->generation != code->generation) {
        memset(loops, 0, sizeof(*loops));
        loops->generation = code->generation;
    }
    bool is_hot = revisit(loops, ip);
    struct mw_loop *loop = loops->kept, *end = loop + MW_LOOPS_KEPT;
    while (loop < end && (ip < loop->start || ip >= loop->end))
        loop++;
    if (loop == end) {
        if (!is_hot || !mw_module_at(ip)) /* code outside any module may be rewritten */
            return nullptr;
        loop = &loops->kept[loops->found++ % MW_LOOPS_KEPT];
        *loop = examine(code, registers);
    }
    return loop->head ? loop : nullptr;
}

static bool is_erratic(const struct mw_loop *loop, unsigned operand)
{
    return loop->written & ~loop->stepped & MW_BIT(operand);
}

/* Unrolling repeats an access with other displacements, or with other registers for what was just loaded. */
static bool is_copy(const struct mw_loop *loop, struct mw_access a, struct mw_access b)
{
    if (a.base == b.base && a.index == b.index)
        return true;
    bool same_array = a.base == b.base || (is_erratic(loop, a.base) && is_erratic(loop, b.base));
    return same_array && a.displacement == b.displacement && a.scale == b.scale && b.base != MW_REG_SP &&
           b.base != MW_REG_IP;
}

/* Each lane of a gather is one. 0 for an access that some turns may jump over. */
static unsigned count_copies(const struct mw_loop *loop, struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction sampled = mw_code_at(code, ip);
    unsigned count = 0, kind = sampled.access_flags & MW_SAMPLE_LOAD ? MW_SAMPLE_LOAD : MW_SAMPLE_STORE;
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        uintptr_t target = (uintptr_t)instruction.immediate;
        if (jumps(&instruction) && instruction.ip < ip && target > ip && target < loop->end)
            return 0;
        if ((instruction.access_flags & kind) && instruction.prefetches == sampled.prefetches &&
            is_copy(loop, sampled.access, instruction.access))
            count += MW_MAX(instruction.lanes, 1);
    }
    return count;
}

static bool has_begun_again(const struct mw_loop *loop, const uint64_t *registers)
{
    for (unsigned i = 0; i < MW_REGISTERS; i++) {
        uint64_t change = registers[i] - loop->registers[i];
        if (!(loop->written & MW_BIT(i)) && change && change + FEW_RUNS <= (uint64_t)2 * FEW_RUNS)
            return true;
    }
    return false;
}

/* A hash of the index can be all that is left of it. Such a step wraps, and is undone by its inverse. */
static uint64_t turn_of(uint64_t counter, uint64_t next)
{
    int64_t step = mw_step_between(counter, next);
    if (!wraps(step))
        return step > 0 ? counter / step : -(counter / -step);
    unsigned twos = __builtin_ctzll(step);
    uint64_t odd = step >> twos, inverse = odd;
    while (inverse * odd != 1) /* Newton's method doubles the right bits each time */
        inverse *= 2 - inverse * odd;
    return (fit_32_bits(counter, next) ? (uint32_t)(counter * inverse) : counter * inverse) >> twos;
}

/* The step is worked out for each sample, since it may be a parameter. */
void mw_loop_follow(struct mw_loop *loop, struct mw_code *code, const uint64_t *registers,
                    struct mw_sample_record *sample)
{
    struct mw_machine machine = mw_machine_of(registers);
    uint64_t counters[2];
    for (unsigned turn = 0; turn < 2; turn++) {
        mw_loop_run_to(&machine, loop, code, loop->counter.ip);
        if (!mw_machine_address(&machine, &loop->counter, &counters[turn]))
            return;
    }
    if (counters[0] == counters[1])
        return;
    uint64_t turn = turn_of(counters[0], counters[1]);
    sample->flags |= MW_SAMPLE_IN_LOOP;
    sample->into_loop = sample->ip - loop->start;
    sample->turns = loop->turn ? (int32_t)(turn - loop->turn) : 0;
    if (has_begun_again(loop, registers))
        sample->flags |= MW_SAMPLE_LOOP_BEGUN_AGAIN;
    loop->turn = turn;
    memcpy(loop->registers, registers, sizeof(loop->registers));
    if (sample->address && sample->ip >= loop->head && sample->ip < loop->end)
        sample->accesses_a_turn = count_copies(loop, code, sample->ip);
}
