/* Runs simple integer instructions on sampled registers, keeping track of what it does not know. */
#ifndef MW_ARCH_MACHINE_H
#define MW_ARCH_MACHINE_H

#include "glimpse.h"
#include "instruction.h"

#define MW_MACHINE_STORES 32
#define MW_MACHINE_LANES 16
#define MW_CACHE_LINE_BYTES UINT64_C(64)

struct mw_machine {
    uint64_t registers[MW_ALL_REGISTERS];
    uint64_t known; /* a bit for each register */
    uintptr_t thread_pointer;
    struct mw_glimpse *memory; /* needed for any reads */
    unsigned reads_left;       /* how many more loads may look at memory as it is now */
    bool invents;              /* a load gives a made-up value, the same for the same address */
    bool follows_vectors;      /* otherwise what is done to them is unknown, and costs no reads */
    uint8_t lane;              /* which lane it follows, in MW_MACHINE_LANES of a vector's length */
    struct mw_caller {
        uint64_t ip, sp, bp, known;
    } caller; /* after the outermost call that is being replayed; ip is 0 outside any */
    unsigned store_count;
    struct mw_store {
        uint64_t address, value;
        uint8_t bytes;
        bool known;
    } stores[MW_MACHINE_STORES];
};

/* Knows these sampled registers, and reads no memory. */
struct mw_machine mw_machine_of(const uint64_t *registers);
void mw_machine_adopt(struct mw_machine *machine, const uint64_t *registers, uint64_t which);
/* The address that an instruction is about to use. False if a register that it needs is unknown. */
bool mw_machine_address(const struct mw_machine *machine, const struct mw_instruction *instruction,
                        uint64_t *out);
/* Runs the instruction and moves the ip. False if where control goes next is unknown. */
bool mw_machine_step(struct mw_machine *machine, const struct mw_instruction *instruction);
/* The same, through calls. One that cannot be followed is passed over, leaving only the frame known. */
bool mw_machine_replay(struct mw_machine *machine, const struct mw_instruction *instruction);
/* Takes back an instruction that has run. What it wrote becomes unknown, unless it only stepped it, and a
 * copy gives back its source. */
void mw_machine_undo(struct mw_machine *machine, const struct mw_instruction *instruction);
/* Before a sum or difference whose result is known: works out its second operand from its first. */
void mw_machine_solve(struct mw_machine *machine, const struct mw_instruction *instruction, uint64_t result);

#endif
