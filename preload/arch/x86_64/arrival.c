#include "arrival.h"

#include "machine.h"
#include "os/sys.h"

static bool only_sets_flags(const struct mw_instruction *instruction)
{
    return instruction->written == MW_BIT(MW_REG_FLAGS);
}

/* A branch changes no register, nor does a compare before it. So if they ran last, they would do the same
 * again. */
static bool may_have_run_last(struct mw_code *code, const struct mw_instruction *instruction,
                              const uint64_t *registers)
{
    if (instruction->operation != MW_OP_JUMP_IF)
        return instruction->operation != MW_OP_JUMP ||
               (uintptr_t)instruction->immediate == registers[MW_REG_IP];
    struct mw_machine machine = mw_machine_of(registers);
    if (mw_machine_step(&machine, instruction) && machine.registers[MW_REG_IP] != registers[MW_REG_IP])
        return false;
    struct mw_instruction compare = mw_code_before(code, instruction->ip);
    if (!only_sets_flags(&compare))
        return true;
    mw_machine_step(&machine, &compare);
    return !mw_machine_step(&machine, instruction) || machine.registers[MW_REG_IP] == registers[MW_REG_IP];
}

/* A compare and the branch after it retire as one. */
static struct mw_instruction with_compare(struct mw_code *code, struct mw_instruction last)
{
    if (last.operation != MW_OP_JUMP_IF)
        return last;
    struct mw_instruction compare = mw_code_before(code, last.ip);
    return compare.access_flags && only_sets_flags(&compare) ? compare : last;
}

static struct mw_arrival likeliest(const struct mw_instruction *ways, unsigned count,
                                   const uint64_t *registers)
{
    struct mw_arrival arrival = { .last.operation = MW_OP_INVALID };
    unsigned accesses = 0;
    for (const struct mw_instruction *way = ways; way < ways + count; way++)
        if (way->access_flags && way->operation < MW_OP_JUMP && !mw_access_in_frame(&way->access, registers))
            arrival.last = accesses++ ? (struct mw_instruction){ .operation = MW_OP_INVALID } : *way;
    return arrival;
}

struct mw_arrival mw_arrival_at(struct mw_code *code, const uint64_t *registers)
{
    struct mw_instruction current = mw_code_placed_at(code, registers[MW_REG_IP]), ways[MW_KNOWN_JUMPS + 1];
    if (!current.previous)
        return (struct mw_arrival){ .last.operation = MW_OP_INVALID };
    struct mw_instruction above = mw_code_above(code, &current);
    if (!current.jump_count)
        return (struct mw_arrival){ with_compare(code, above), true };
    unsigned count = 0;
    bool may_be_skipped = false;
    for (unsigned i = 0; i < MW_MIN(current.jump_count, MW_KNOWN_JUMPS); i++) {
        struct mw_instruction jump = mw_code_at(code, current.ip + current.jumps[i]);
        if (!may_have_run_last(code, &jump, registers))
            continue;
        ways[count++] = with_compare(code, jump);
        may_be_skipped |= jump.ip < current.ip;
    }
    bool is_return = above.operation == MW_OP_LEAVE && !mw_instruction_is_call(&above);
    bool may_fall = !is_return && may_have_run_last(code, &above, registers);
    ways[count] = with_compare(code, above);
    if (count + may_fall == 1 && current.jump_count <= MW_KNOWN_JUMPS)
        return (struct mw_arrival){ ways[0], true };
    /* An access that is jumped over may never run at all. */
    return likeliest(ways, count + (may_fall && !may_be_skipped), registers);
}
