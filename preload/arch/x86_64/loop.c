/*
 * A loop is the code from a backward jump's target to that jump, with no other loop inside. Its counter is
 * the address of an array that it walks, if there is one, since that carries on from one row to the next
 * where an index starts again.
 */
#include "loop.h"

#include "unwind/modules.h"

#include <string.h>

#define MOST_INSTRUCTIONS 400
/* Only code that a recent sample came this near to is looked at: most programs spend no time in loops. */
#define NEAR_BYTES 512
/* A register that the loop leaves alone, and that has moved by no more than this, counts its runs. */
#define FEW_RUNS 64
#define BIT(name) (1u << (name))
#define CALLER_SAVED                                                                                         \
    (BIT(MW_REG_AX) | BIT(MW_REG_CX) | BIT(MW_REG_DX) | BIT(MW_REG_SI) | BIT(MW_REG_DI) | 15u << MW_REG_R8)

#define FOR_EACH_INSTRUCTION(instruction, code, loop)                                                        \
    for (struct mw_instruction instruction = mw_code_at(code, (loop)->head);                                 \
         (instruction).length && (instruction).ip < (loop)->end;                                             \
         (instruction) = mw_code_at(code, (instruction).ip + (instruction).length))

static bool jumps_back(const struct mw_instruction *instruction)
{
    return (instruction->operation == MW_OP_JUMP || instruction->operation == MW_OP_JUMP_IF) &&
           (uintptr_t)instruction->immediate <= instruction->ip;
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

/* The constant that an instruction adds to its destination, or 0. */
static int64_t increment_of(const struct mw_instruction *instruction)
{
    if (instruction->destination >= MW_REGISTERS || instruction->bytes < 4)
        return 0;
    if (instruction->operation == MW_OP_LOAD_ADDRESS &&
        instruction->access.base == instruction->destination && instruction->access.index == MW_OPERAND_NONE)
        return instruction->access.displacement;
    if (instruction->right != MW_OPERAND_IMMEDIATE)
        return 0;
    return instruction->operation == MW_OP_ADD        ? instruction->immediate
           : instruction->operation == MW_OP_SUBTRACT ? -instruction->immediate
                                                      : 0;
}

/*
 * Fills in each register's step, and makes the last one stepped the counter. A register that is stepped and
 * never loaded survives the loop's calls, whatever the calling convention says: the compiler knew the callee.
 */
static void find_steps(struct mw_loop *loop, struct mw_code *code, int64_t *steps)
{
    uint32_t overwritten = BIT(MW_REG_SP) | BIT(MW_REG_IP) | BIT(MW_REG_FLAGS), clobbered = 0;
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        int64_t increment = increment_of(&instruction);
        if (increment) {
            steps[instruction.destination] += increment;
            loop->stepped |= BIT(instruction.destination);
        } else {
            overwritten |= instruction.written;
        }
        clobbered |= mw_instruction_is_call(&instruction) ? CALLER_SAVED : 0;
    }
    /* What a callee returns is no counter, though the loop may add to it. */
    overwritten |= clobbered & BIT(MW_REG_AX);
    loop->written = loop->stepped | overwritten | clobbered;
    loop->stepped &= ~overwritten;
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        if (!increment_of(&instruction) || !(loop->stepped & BIT(instruction.destination)))
            continue;
        loop->counter = (struct mw_access){ .base = instruction.destination, .index = MW_OPERAND_NONE };
        loop->step = steps[instruction.destination];
    }
}

static bool is_erratic(const struct mw_loop *loop, unsigned operand)
{
    return loop->written & ~loop->stepped & BIT(operand);
}

static void choose_counter(struct mw_loop *loop, struct mw_code *code)
{
    int64_t steps[MW_OPERAND_OPAQUE + 1] = { 0 };
    find_steps(loop, code, steps);
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        struct mw_access access = instruction.access;
        int64_t step = steps[access.base] + steps[access.index] * access.scale;
        if (instruction.access_flags && step && !is_erratic(loop, access.base) &&
            !is_erratic(loop, access.index)) {
            loop->counter = access;
            loop->step = step;
            return;
        }
    }
}

/*
 * Earlier jumps to the head may each be a `continue`. They may as well close an inner loop with the same
 * head, so the code before them is a stretch of its own.
 */
static struct mw_loop examine(struct mw_code *code, uintptr_t ip)
{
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

static struct mw_loop *stretch_at(struct mw_loops *loops, struct mw_code *code, uintptr_t ip)
{
    if (loops->generation != code->generation) {
        memset(loops, 0, sizeof(*loops));
        loops->generation = code->generation;
    }
    bool is_hot = revisit(loops, ip);
    for (struct mw_loop *loop = loops->kept; loop < loops->kept + MW_LOOPS_KEPT; loop++)
        if (ip >= loop->start && ip < loop->end)
            return loop;
    if (!is_hot || !mw_module_at(ip)) /* code outside any module may be rewritten */
        return NULL;
    struct mw_loop *loop = &loops->kept[loops->found++ % MW_LOOPS_KEPT];
    *loop = examine(code, ip);
    return loop;
}

struct mw_loop *mw_loop_at(struct mw_loops *loops, struct mw_code *code, uintptr_t ip)
{
    struct mw_loop *loop = stretch_at(loops, code, ip);
    return loop && loop->step ? loop : NULL;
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

static unsigned count_copies(const struct mw_loop *loop, struct mw_code *code, uintptr_t ip)
{
    struct mw_instruction sampled = mw_code_at(code, ip);
    unsigned count = 0, kind = sampled.access_flags & MW_SAMPLE_LOAD ? MW_SAMPLE_LOAD : MW_SAMPLE_STORE;
    FOR_EACH_INSTRUCTION (instruction, code, loop) {
        count += (instruction.access_flags & kind) && is_copy(loop, sampled.access, instruction.access);
    }
    return count;
}

static bool has_begun_again(const struct mw_loop *loop, const uint64_t *registers)
{
    for (unsigned i = 0; i < MW_REGISTERS; i++) {
        uint64_t change = registers[i] - loop->registers[i];
        if (!(loop->written & BIT(i)) && change && change + FEW_RUNS <= (uint64_t)2 * FEW_RUNS)
            return true;
    }
    return false;
}

static uint64_t value_of(const uint64_t *registers, unsigned operand)
{
    return operand < MW_REGISTERS ? registers[operand] : 0;
}

void mw_loop_follow(struct mw_loop *loop, struct mw_code *code, const uint64_t *registers,
                    struct mw_sample_record *sample)
{
    uint64_t counter = value_of(registers, loop->counter.base) +
                       value_of(registers, loop->counter.index) * loop->counter.scale;
    sample->loop = loop->start;
    sample->turn = loop->step > 0 ? counter / loop->step : -(counter / -loop->step);
    if (has_begun_again(loop, registers))
        sample->flags |= MW_SAMPLE_LOOP_BEGUN_AGAIN;
    memcpy(loop->registers, registers, sizeof(loop->registers));
    if (sample->address && sample->ip >= loop->head && sample->ip < loop->end)
        sample->accesses_a_turn = count_copies(loop, code, sample->ip);
}
