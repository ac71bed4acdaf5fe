#include "machine.h"

#include "mw_format.h"

#include <string.h>

#define FRAME_REGISTERS (MW_BIT(MW_REG_SP) | MW_BIT(MW_REG_BP))

enum {
    CARRY = 1,
    ZERO = 0x40,
    SIGN = 0x80,
    OVERFLOW = 0x800
};

struct value {
    uint64_t bits;
    bool known;
};

static uint64_t truncated(uint64_t bits, unsigned bytes)
{
    return bits & UINT64_MAX >> (64 - 8 * bytes);
}

static int64_t extended(uint64_t bits, unsigned bytes)
{
    return (int64_t)(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

static struct value register_value(const struct mw_machine *machine, unsigned operand)
{
    if (operand >= MW_ALL_REGISTERS)
        return (struct value){ 0, operand == MW_OPERAND_NONE };
    return (struct value){ machine->registers[operand], machine->known >> operand & 1 };
}

struct mw_machine mw_machine_of(const uint64_t *registers)
{
    struct mw_machine machine = { .known = MW_SAMPLED_REGISTERS };
    memcpy(machine.registers, registers, MW_REGISTERS * sizeof(*registers));
    return machine;
}

void mw_machine_adopt(struct mw_machine *machine, const uint64_t *registers, uint64_t which)
{
    for (uint64_t left = which; left; left &= left - 1)
        machine->registers[__builtin_ctzll(left)] = registers[__builtin_ctzll(left)];
    machine->known |= which;
}

bool mw_machine_address(const struct mw_machine *machine, const struct mw_instruction *instruction,
                        uint64_t *out)
{
    const struct mw_access *access = &instruction->access;
    struct value base = register_value(machine, access->base), index = register_value(machine, access->index);
    if (access->base == MW_REG_IP)
        base = (struct value){ instruction->ip + instruction->length, true };
    if (access->narrow_index)
        index.bits = extended(index.bits, 4);
    uint64_t address = base.bits + index.bits * access->scale + (uint64_t)(int64_t)access->displacement;
    *out = truncated(address, access->narrow ? 4 : 8) + (access->in_tls ? machine->thread_pointer : 0);
    return base.known && index.known;
}

static struct value load(struct mw_machine *machine, const struct mw_instruction *instruction, unsigned bytes)
{
    struct value value = { 0, false };
    uint64_t address;
    if (!mw_machine_address(machine, instruction, &address))
        return value;
    for (const struct mw_store *store = machine->stores + machine->store_count; store-- > machine->stores;)
        if (store->address < address + bytes && address < store->address + store->bytes)
            return (struct value){ store->value,
                                   store->known && store->address == address && store->bytes >= bytes };
    if (machine->invents)
        return (struct value){ address * MW_GOLDEN >> 24, true };
    if (instruction->loads_lanes)
        address +=
            mw_instruction_access_bytes(instruction) / bytes * machine->lane / MW_MACHINE_LANES * bytes;
    if (machine->reads_left) {
        machine->reads_left--;
        value.known = mw_glimpse_read(machine->memory, &value.bits, address, bytes);
    }
    return value;
}

static struct value read_operand(struct mw_machine *machine, const struct mw_instruction *instruction,
                                 unsigned operand, unsigned bytes)
{
    struct value value = operand == MW_OPERAND_IMMEDIATE
                             ? (struct value){ (uint64_t)instruction->immediate, true }
                         : operand == MW_OPERAND_MEMORY ? load(machine, instruction, bytes)
                                                        : register_value(machine, operand);
    value.bits = truncated(value.bits, bytes);
    return value;
}

/* The low four bits of a conditional's opcode; the lowest negates. Parity is not kept. */
static struct value condition_holds(const struct mw_machine *machine, unsigned condition)
{
    struct value flags = register_value(machine, MW_REG_FLAGS);
    bool carry = flags.bits & CARRY, zero = flags.bits & ZERO, sign = flags.bits & SIGN,
         overflow = flags.bits & OVERFLOW;
    bool holds[] = {
        overflow, carry, zero, carry || zero, sign, false, sign != overflow, zero || sign != overflow
    };
    return (struct value){ holds[condition / 2] != (condition & 1), flags.known && condition / 2 != 5 };
}

static struct value flags_after(const struct mw_instruction *instruction, uint64_t left, uint64_t right,
                                struct value result)
{
    unsigned bytes = instruction->bytes, operation = instruction->operation;
    bool adds = operation == MW_OP_ADD, subtracts = operation == MW_OP_SUBTRACT;
    uint64_t sum = truncated(result.bits, bytes);
    uint64_t overflow = adds ? (left ^ sum) & (right ^ sum) : subtracts ? (left ^ right) & (left ^ sum) : 0;
    bool carry = adds ? sum < left : subtracts && left < truncated(right, bytes);
    return (struct value){ (carry ? CARRY : 0) | (sum ? 0 : ZERO) | (extended(sum, bytes) < 0 ? SIGN : 0) |
                               (extended(overflow, bytes) < 0 ? OVERFLOW : 0),
                           result.known && operation <= MW_OP_XOR };
}

static uint64_t compute(const struct mw_instruction *instruction, uint64_t left, uint64_t right)
{
    unsigned shift = right & (instruction->bytes == 8 ? 63 : 31);
    switch (instruction->operation) {
    case MW_OP_MOVE_SIGNED:
        return extended(right, instruction->right_bytes);
    case MW_OP_ADD:
        return left + right;
    case MW_OP_SUBTRACT:
        return left - right;
    case MW_OP_AND:
        return left & right;
    case MW_OP_OR:
        return left | right;
    case MW_OP_XOR:
        return left ^ right;
    case MW_OP_MULTIPLY:
        return left * right;
    case MW_OP_SHIFT_LEFT:
        return left << shift;
    case MW_OP_SHIFT_RIGHT:
        return left >> shift;
    case MW_OP_SHIFT_RIGHT_SIGNED:
        return extended(left, instruction->bytes) >> shift;
    case MW_OP_MULTIPLY_HALVES:
        return truncated(left, 4) * truncated(right, 4);
    case MW_OP_MULTIPLY_HALVES_SIGNED:
        return extended(left, 4) * extended(right, 4);
    case MW_OP_MINIMUM:
        return MW_MIN(extended(left, instruction->bytes), extended(right, instruction->bytes));
    case MW_OP_MAXIMUM:
        return MW_MAX(extended(left, instruction->bytes), extended(right, instruction->bytes));
    default:
        return right;
    }
}

static struct value evaluate(struct mw_machine *machine, const struct mw_instruction *instruction,
                             struct value *flags)
{
    struct value left = { 0, true }, result;
    unsigned operation = instruction->operation;
    if (operation == MW_OP_LOAD_ADDRESS) {
        result.known = mw_machine_address(machine, instruction, &result.bits);
        return result;
    }
    if (operation == MW_OP_SET_IF)
        return condition_holds(machine, instruction->condition);
    if (operation != MW_OP_MOVE && operation != MW_OP_MOVE_SIGNED)
        left = read_operand(machine, instruction, instruction->left, instruction->bytes);
    struct value right = read_operand(machine, instruction, instruction->right, instruction->right_bytes);
    if (operation == MW_OP_MOVE_IF) {
        struct value holds = condition_holds(machine, instruction->condition);
        result = holds.bits ? right : left;
        return (struct value){ result.bits, result.known && holds.known };
    }
    bool clears = operation == MW_OP_XOR && instruction->left == instruction->right &&
                  instruction->left < MW_ALL_REGISTERS;
    result =
        (struct value){ compute(instruction, left.bits, right.bits), (left.known && right.known) || clears };
    *flags = flags_after(instruction, left.bits, right.bits, result);
    return result;
}

static void store(struct mw_machine *machine, const struct mw_instruction *instruction, struct value value)
{
    unsigned bytes = mw_instruction_access_bytes(instruction);
    struct mw_store entry = { 0, value.bits, bytes ? bytes : UINT8_MAX, value.known };
    if (!mw_machine_address(machine, instruction, &entry.address))
        return;
    for (unsigned i = 0; i < machine->store_count; i++)
        if (machine->stores[i].address == entry.address && machine->stores[i].bytes <= entry.bytes)
            memmove(&machine->stores[i], &machine->stores[i + 1],
                    (--machine->store_count - i) * sizeof(entry));
    if (machine->store_count == MW_MACHINE_STORES) { /* what we forget, we must not read back */
        machine->store_count = 0;
        machine->reads_left = 0;
    }
    machine->stores[machine->store_count++] = entry;
}

static void set_register(struct mw_machine *machine, unsigned name, struct value value)
{
    machine->registers[name] = value.bits;
    machine->known = (machine->known & ~MW_BIT(name)) | (uint64_t)value.known << name;
}

/* What `index % length` compiles to. Compilers divide only what fits in AX, and extend it into DX. */
static void run_wide(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    unsigned bytes = instruction->bytes, operation = instruction->operation;
    struct value ax = read_operand(machine, instruction, MW_REG_AX, bytes);
    struct value dx = read_operand(machine, instruction, MW_REG_DX, bytes);
    struct value by = read_operand(machine, instruction, instruction->right, bytes);
    int64_t left = extended(ax.bits, bytes), right = extended(by.bits, bytes);
    machine->known &= ~instruction->written;
    if (!ax.known || !by.known || bytes < 4)
        return;
    uint64_t low, high;
    if (operation < MW_OP_DIVIDE) {
        __uint128_t product = operation == MW_OP_MULTIPLY_WIDE ? (__uint128_t)ax.bits * by.bits
                                                               : (__uint128_t)((__int128_t)left * right);
        low = (uint64_t)product;
        high = (uint64_t)(product >> 8 * bytes);
    } else if (operation == MW_OP_DIVIDE && by.bits && dx.known && !dx.bits) {
        low = ax.bits / by.bits;
        high = ax.bits % by.bits;
    } else if (operation == MW_OP_DIVIDE_SIGNED && right > 0) {
        low = left / right;
        high = left % right;
    } else {
        return;
    }
    set_register(machine, MW_REG_AX, (struct value){ truncated(low, bytes), true });
    set_register(machine, MW_REG_DX, (struct value){ truncated(high, bytes), true });
}

/* A write of under four bytes keeps the register's upper bits. */
static struct value written_over(struct value old, struct value new, unsigned bytes)
{
    if (bytes >= 4)
        return (struct value){ truncated(new.bits, bytes), new.known };
    return (struct value){ old.bits ^ truncated(old.bits ^ new.bits, bytes), old.known && new.known };
}

static void run(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    struct value result = { 0, false }, flags = { 0, false },
                 base = register_value(machine, instruction->access.base),
                 old = register_value(machine, instruction->destination);
    bool modelled =
        instruction->operation != MW_OP_OTHER && (machine->follows_vectors || !instruction->on_vectors);
    if (modelled)
        result = evaluate(machine, instruction, &flags);
    if (instruction->access_flags & MW_SAMPLE_STORE)
        store(machine, instruction, result);
    machine->known &= ~instruction->written;
    if (instruction->written >> MW_REG_FLAGS & 1)
        set_register(machine, MW_REG_FLAGS, flags);
    if (instruction->base_moves && !instruction->repeats)
        set_register(machine, instruction->access.base,
                     (struct value){ base.bits + instruction->base_moves, base.known });
    if (instruction->pops_frame)
        set_register(machine, MW_REG_SP, (struct value){ base.bits + 8, base.known });
    if (modelled && instruction->destination < MW_ALL_REGISTERS)
        set_register(machine, instruction->destination, written_over(old, result, instruction->bytes));
}

bool mw_machine_step(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    struct value jumps = { instruction->operation == MW_OP_JUMP, instruction->operation < MW_OP_LEAVE };
    if (instruction->operation == MW_OP_JUMP_IF)
        jumps = condition_holds(machine, instruction->condition);
    else if (instruction->operation < MW_OP_MULTIPLY_WIDE)
        run(machine, instruction);
    else if (instruction->operation < MW_OP_JUMP)
        run_wide(machine, instruction);
    machine->registers[MW_REG_IP] =
        jumps.bits ? (uint64_t)instruction->immediate : instruction->ip + instruction->length;
    return jumps.known;
}

static bool call_or_return(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    struct value target = { (uint64_t)instruction->immediate, instruction->immediate != 0 };
    if (instruction->operation != MW_OP_LEAVE || !instruction->base_moves ||
        !register_value(machine, MW_REG_SP).known)
        return false;
    if (mw_instruction_is_call(instruction))
        store(machine, instruction, (struct value){ instruction->ip + instruction->length, true });
    else
        target = load(machine, instruction, sizeof(uintptr_t));
    machine->registers[MW_REG_SP] += instruction->base_moves;
    machine->registers[MW_REG_IP] = target.bits;
    return target.known;
}

bool mw_machine_replay(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    struct mw_caller *caller = &machine->caller;
    if (machine->registers[MW_REG_IP] == caller->ip)
        caller->ip = 0;
    if (!caller->ip && mw_instruction_is_call(instruction))
        *caller = (struct mw_caller){ instruction->ip + instruction->length, machine->registers[MW_REG_SP],
                                      machine->registers[MW_REG_BP], machine->known & FRAME_REGISTERS };
    if (mw_machine_step(machine, instruction) || call_or_return(machine, instruction))
        return true;
    machine->registers[MW_REG_IP] = caller->ip;
    machine->registers[MW_REG_SP] = caller->sp;
    machine->registers[MW_REG_BP] = caller->bp;
    machine->known = caller->known;
    return caller->ip;
}

void mw_machine_undo(struct mw_machine *machine, const struct mw_instruction *instruction)
{
    struct value value = register_value(machine, instruction->destination);
    bool adds = instruction->operation == MW_OP_ADD;
    machine->known &= ~instruction->written;
    if (instruction->destination >= MW_REGISTERS || instruction->bytes != 8 || !value.known)
        return;
    if (instruction->operation == MW_OP_MOVE && instruction->right < MW_REGISTERS &&
        instruction->right_bytes == 8)
        set_register(machine, instruction->right, value);
    if ((!adds && instruction->operation != MW_OP_SUBTRACT) || instruction->right != MW_OPERAND_IMMEDIATE)
        return;
    value.bits -= adds ? (uint64_t)instruction->immediate : -(uint64_t)instruction->immediate;
    set_register(machine, instruction->destination, value);
}

/* Compilers keep the upper half of a register clear while it holds a 32-bit number. */
void mw_machine_solve(struct mw_machine *machine, const struct mw_instruction *instruction, uint64_t result)
{
    struct value left = register_value(machine, instruction->left);
    bool adds = instruction->operation == MW_OP_ADD;
    if ((adds || instruction->operation == MW_OP_SUBTRACT) && instruction->bytes >= 4 && left.known &&
        instruction->right < MW_REGISTERS && !register_value(machine, instruction->right).known)
        set_register(
            machine, instruction->right,
            (struct value){ truncated(adds ? result - left.bits : left.bits - result, instruction->bytes),
                            true });
}
