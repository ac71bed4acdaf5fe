#include "rerun.h"

#include "mw_format.h"

#include <string.h>

#define MOST_EARLIER 24
#define MOST_LATER 48

/* steps[0] is the access, and the rest came before it. */
struct stretch {
    unsigned count;
    bool passes_joins;
    struct mw_machine undone; /* before the earliest step */
    struct step {
        struct mw_instruction instruction;
        uint64_t registers[MW_ALL_REGISTERS]; /* before it, as far as undoing the later steps tells */
        uint64_t known;
    } steps[1 + MOST_EARLIER];
};

static void add_step(struct stretch *stretch, const struct mw_instruction *instruction)
{
    struct step *step = &stretch->steps[stretch->count++];
    step->instruction = *instruction;
    step->known = stretch->undone.known;
    memcpy(step->registers, stretch->undone.registers, sizeof(step->registers));
}

static void begin(struct stretch *stretch, const struct mw_instruction *access,
                  const struct mw_machine *machine, bool passes_joins)
{
    stretch->count = 0;
    stretch->passes_joins = passes_joins;
    stretch->undone = *machine;
    add_step(stretch, access);
}

/* A branch on the way was not taken. */
static bool extend(struct stretch *stretch, struct mw_code *code)
{
    if (stretch->count > MOST_EARLIER)
        return false;
    struct mw_instruction later = mw_code_placed_at(code, stretch->steps[stretch->count - 1].instruction.ip);
    if (later.jump_count && !stretch->passes_joins)
        return false;
    struct mw_instruction earlier = mw_code_above(code, &later);
    if (earlier.operation >= MW_OP_JUMP && earlier.operation != MW_OP_JUMP_IF)
        return false;
    mw_machine_undo(&stretch->undone, &earlier);
    add_step(stretch, &earlier);
    return true;
}

static bool gives_address(const struct stretch *stretch, struct mw_machine *machine, enum mw_rerun how)
{
    uint64_t address;
    machine->known = machine->store_count = 0;
    for (const struct step *step = &stretch->steps[stretch->count - 1]; step > stretch->steps; step--) {
        mw_machine_adopt(machine, step->registers, step->known);
        unsigned destination = step->instruction.destination;
        if (destination < MW_REGISTERS && step[-1].known >> destination & 1)
            mw_machine_solve(machine, &step->instruction, step[-1].registers[destination]);
        bool is_wanted = step->instruction.written & ~step[-1].known & ~MW_BIT(MW_REG_FLAGS);
        bool in_frame = mw_access_in_frame(&step->instruction.access, stretch->steps[0].registers);
        machine->reads_left = is_wanted && how >= (in_frame ? MW_RERUN_READING_FRAME : MW_RERUN_READING);
        mw_machine_step(machine, &step->instruction);
    }
    mw_machine_adopt(machine, stretch->steps[0].registers, stretch->steps[0].known);
    return mw_machine_address(machine, &stretch->steps[0].instruction, &address);
}

bool mw_rerun_for_address(struct mw_machine *machine, struct mw_code *code,
                          const struct mw_instruction *access, enum mw_rerun how)
{
    struct stretch stretch;
    begin(&stretch, access, machine, how == MW_RERUN_GUESSING);
    while (extend(&stretch, code))
        if (how < MW_RERUN_READING && gives_address(&stretch, machine, how))
            return true;
    return how >= MW_RERUN_READING && gives_address(&stretch, machine, how);
}

bool mw_rerun_meets_store(struct mw_machine *machine, struct mw_code *code, const struct mw_instruction *load)
{
    struct stretch stretch;
    begin(&stretch, load, machine, true);
    while (extend(&stretch, code)) {
    }
    machine->invents = true;
    while (--stretch.count)
        mw_machine_step(machine, &stretch.steps[stretch.count].instruction);
    uint64_t loaded, stored;
    struct mw_instruction next = *load;
    if (!mw_machine_address(machine, load, &loaded))
        return false;
    for (unsigned steps = 0; steps < MOST_LATER && mw_machine_step(machine, &next); steps++) {
        next = mw_code_at(code, machine->registers[MW_REG_IP]);
        if ((next.access_flags & MW_SAMPLE_STORE) && mw_machine_address(machine, &next, &stored) &&
            stored - loaded + MW_CACHE_LINE_BYTES < 2 * MW_CACHE_LINE_BYTES)
            return true;
    }
    return false;
}
