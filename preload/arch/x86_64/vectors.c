/*
 * The code above the loop is run again, which gives the registers of its first turn. A few more turns give
 * their steps, and a counter among the sampled registers says how many turns have been made since.
 */
#include "vectors.h"

#include "os/sys.h"

#define MOST_ABOVE 192
#define TRIAL_TURNS 3

/* The code that led to some place, nearest first. */
struct approach {
    unsigned count;
    struct {
        uintptr_t ip;
        uint64_t intact;  /* registers that were before it as they are now */
        uint64_t changed; /* after it, by later turns of a loop that begins there */
    } steps[MOST_ABOVE];
};

static uintptr_t furthest_jump_to(const struct mw_instruction *placed, int direction)
{
    int furthest = 0;
    for (unsigned i = 0; i < MW_MIN(placed->jump_count, MW_KNOWN_JUMPS); i++)
        furthest = MW_MAX(furthest, placed->jumps[i] * direction);
    return placed->ip + (intptr_t)furthest * direction;
}

/* An outer loop that only copies to a vector is taken to be restoring a constant, as after a call. */
static uint64_t changed_by_loop(struct mw_code *code, uintptr_t start, uintptr_t end, bool is_outer)
{
    uint64_t changed = 0;
    for (uintptr_t ip = start; ip < end;) {
        struct mw_instruction instruction = mw_code_at(code, ip);
        bool computes = instruction.on_vectors && instruction.operation > MW_OP_MOVE_SIGNED &&
                        instruction.operation != MW_OP_XOR;
        uint64_t written = mw_instruction_is_call(&instruction) ? UINT64_MAX : instruction.written;
        if (!instruction.length)
            return UINT64_MAX;
        changed |= is_outer && !computes ? written & MW_SAMPLED_REGISTERS : written;
        ip += instruction.length;
    }
    return changed & ~MW_BIT(MW_REG_SP);
}

/* It ends at a call, since no vector register survives one. */
static void find_approach(struct approach *approach, const struct mw_loop *goal, struct mw_code *code)
{
    uint64_t intact = MW_SAMPLED_REGISTERS & ~goal->written;
    uintptr_t ip = goal->head, way_in = ip;
    for (approach->count = 0; approach->count < MOST_ABOVE; approach->count++) {
        struct mw_instruction later = mw_code_placed_at(code, ip), above = mw_code_above(code, &later);
        uintptr_t target = (uintptr_t)above.immediate, loop_end = furthest_jump_to(&later, 1);
        way_in = furthest_jump_to(&later, -1) < ip ? furthest_jump_to(&later, -1) : way_in;
        bool leads_on = above.operation == MW_OP_JUMP ? target >= ip && target < goal->end
                                                      : above.operation < MW_OP_LEAVE;
        if (!leads_on && (way_in >= ip || mw_instruction_is_call(&above)))
            return;
        if (!leads_on)
            above = mw_code_at(code, way_in);
        uint64_t changed = ip == goal->head && goal->written
                               ? 0
                               : changed_by_loop(code, ip, loop_end, loop_end >= goal->end);
        intact &= ~(above.written | changed);
        ip = approach->steps[approach->count].ip = above.ip;
        approach->steps[approach->count].intact = intact;
        approach->steps[approach->count].changed = changed;
    }
}

/* A goal that writes nothing is no loop, and its function's frame may be gone. */
static struct mw_machine at_entry(const struct mw_machine *now, const struct mw_loop *goal,
                                  struct mw_code *code)
{
    struct approach approach;
    find_approach(&approach, goal, code);
    struct mw_machine machine = *now;
    machine.known = 0;
    while (approach.count--) {
        struct mw_instruction instruction = mw_code_at(code, approach.steps[approach.count].ip);
        mw_machine_adopt(&machine, now->registers, approach.steps[approach.count].intact & now->known);
        machine.reads_left = goal->written || !mw_access_in_frame(&instruction.access, now->registers);
        mw_machine_step(&machine, &instruction);
        machine.known &= ~approach.steps[approach.count].changed;
    }
    mw_machine_adopt(&machine, now->registers, MW_SAMPLED_REGISTERS & ~goal->written & now->known);
    machine.registers[MW_REG_IP] = goal->head;
    machine.reads_left = machine.store_count = 0;
    return machine;
}

static int64_t step_of(const struct mw_machine *turns, unsigned name)
{
    return mw_step_between(turns[0].registers[name], turns[1].registers[name]);
}

/* How many turns after turns[0] the machine is. */
static bool count_turns(const struct mw_machine *turns, const struct mw_machine *now, uint64_t steady,
                        int64_t *out)
{
    for (unsigned name = 0; name < MW_REGISTERS; name++) {
        int64_t step = step_of(turns, name),
                moved = mw_step_between(turns[0].registers[name], now->registers[name]);
        if (!(steady & now->known & MW_BIT(name)) || !step || moved == INT64_MIN || moved % step)
            continue;
        *out = moved / step;
        return true;
    }
    return false;
}

static void recall_in_loop(struct mw_machine *machine, const struct mw_loop *loop, struct mw_code *code,
                           uintptr_t ip)
{
    struct mw_machine turns[TRIAL_TURNS], trial = at_entry(machine, loop, code);
    uint64_t steady = ~MW_BIT(MW_REG_FLAGS);
    /* Past the first turn, in which a narrow lane still has its neighbour above it. */
    mw_loop_run_to(&trial, loop, code, ip);
    for (unsigned turn = 0; turn < TRIAL_TURNS; turn++) {
        mw_loop_run_to(&trial, loop, code, ip);
        turns[turn] = trial;
        steady &= trial.known;
    }
    for (unsigned name = 0; name < MW_ALL_REGISTERS; name++)
        if (step_of(turns, name) != step_of(turns + 1, name))
            steady &= ~MW_BIT(name);
    int64_t made = 0;
    bool is_counted = count_turns(turns, machine, steady, &made);
    for (unsigned name = MW_OPERAND_VECTOR; name < MW_ALL_REGISTERS; name++) {
        if (!(steady & MW_BIT(name)) || (step_of(turns, name) && !is_counted))
            continue;
        machine->registers[name] = turns[0].registers[name] + (uint64_t)made * step_of(turns, name);
        machine->known |= MW_BIT(name);
    }
}

void mw_vectors_recall(struct mw_machine *machine, const struct mw_loop *loop, struct mw_code *code,
                       uintptr_t ip)
{
    if (loop) {
        recall_in_loop(machine, loop, code, ip);
        return;
    }
    struct mw_machine arrived = at_entry(machine, &(struct mw_loop){ .head = ip, .end = ip + 1 }, code);
    mw_machine_adopt(machine, arrived.registers, arrived.known & ~MW_SAMPLED_REGISTERS);
}
