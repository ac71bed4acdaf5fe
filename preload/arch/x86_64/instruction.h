/* Instructions reduced to what finding an address needs. */
#ifndef MW_ARCH_INSTRUCTION_H
#define MW_ARCH_INSTRUCTION_H

#include "arch.h"
#include "mw_format.h"

#include <stddef.h>

#define MW_KNOWN_JUMPS 3

/* Operands besides the registers of enum mw_register. */
enum {
    /* The first of 32. Each stands for one of its lanes, and is not sampled. */
    MW_OPERAND_VECTOR = MW_REGISTERS,
    MW_ALL_REGISTERS = MW_OPERAND_VECTOR + 32,
    MW_OPERAND_NONE = MW_ALL_REGISTERS,
    MW_OPERAND_IMMEDIATE,
    MW_OPERAND_MEMORY,
    MW_OPERAND_OPAQUE, /* any other register */
};

#define MW_BIT(operand) (UINT64_C(1) << (operand))
#define MW_SAMPLED_REGISTERS (MW_BIT(MW_REGISTERS) - 1)

enum mw_operation {
    MW_OP_OTHER, /* whatever it writes becomes unknown */
    MW_OP_MOVE,
    MW_OP_MOVE_SIGNED,
    MW_OP_MOVE_IF,
    MW_OP_SET_IF,
    MW_OP_LOAD_ADDRESS,
    MW_OP_ADD,
    MW_OP_SUBTRACT,
    MW_OP_AND,
    MW_OP_OR,
    MW_OP_XOR,
    MW_OP_MULTIPLY,
    MW_OP_SHIFT_LEFT,
    MW_OP_SHIFT_RIGHT,
    MW_OP_SHIFT_RIGHT_SIGNED,
    MW_OP_MULTIPLY_HALVES, /* the low 32 bits of each, to 64 */
    MW_OP_MULTIPLY_HALVES_SIGNED,
    MW_OP_MINIMUM, /* these two are signed */
    MW_OP_MAXIMUM,
    MW_OP_MULTIPLY_WIDE, /* these four take AX and `right`, and write AX and DX */
    MW_OP_MULTIPLY_WIDE_SIGNED,
    MW_OP_DIVIDE,
    MW_OP_DIVIDE_SIGNED,
    MW_OP_JUMP,
    MW_OP_JUMP_IF,
    MW_OP_LEAVE,  /* a call, return or computed jump */
    MW_OP_OPAQUE, /* a system call, say: it takes time, and no address explains that */
    MW_OP_INVALID,
};

/* base + index * scale + displacement, as the registers are before the instruction. */
struct mw_access {
    int32_t displacement;
    uint8_t base, index, scale;
    uint8_t narrow : 1, narrow_index : 1, in_tls : 1;
};

struct mw_instruction {
    uintptr_t ip;
    int64_t immediate; /* or a jump's target */
    struct mw_access access;
    uint64_t written;      /* a bit for each register, the flags included */
    uint16_t access_flags; /* MW_SAMPLE_*; 0 if it touches no memory */
    int8_t base_moves;     /* how far it advances its base, for pushes, pops and string operations */
    uint8_t lanes;         /* of a gather or scatter, whose access is that of one; otherwise 0 */
    bool on_vectors : 1;   /* the operation is on one lane of each */
    bool loads_lanes : 1;  /* all of its memory operand goes into lanes: it is not masked */
    bool copies : 1;       /* movs and cmps: the same access through SI is as much its own */
    bool repeats : 1;
    bool prefetches : 1;
    bool pops_frame : 1;           /* leave: it loads BP, and puts SP just above where that was */
    bool quick : 1;                /* arithmetic that takes a few cycles once its inputs are there */
    bool placed : 1;               /* the next three have been worked out */
    uint8_t previous;              /* the length of the instruction before it in memory; 0 if unknown */
    uint8_t jump_count;            /* of direct jumps to it; one over MW_KNOWN_JUMPS stands for more */
    int16_t jumps[MW_KNOWN_JUMPS]; /* where they are, from `ip` */
    uint8_t length, operation, condition;
    uint8_t destination, left, right; /* destination = left (operation) right */
    uint8_t bytes, right_bytes;
};

static inline bool mw_access_in_frame(const struct mw_access *access, const uint64_t *registers)
{
    uint64_t frame_pointers_reach = 1u << 20;
    return access->base == MW_REG_SP ||
           (access->base == MW_REG_BP && registers[MW_REG_BP] - registers[MW_REG_SP] < frame_pointers_reach);
}

/* 0 if it is not known. */
static inline unsigned mw_instruction_access_bytes(const struct mw_instruction *instruction)
{
    return 1u << (instruction->access_flags >> MW_SAMPLE_WIDTH_SHIFT & 7) >> 1;
}

static inline bool mw_instruction_is_call(const struct mw_instruction *instruction)
{
    return instruction->operation == MW_OP_LEAVE && (instruction->written >> MW_REG_SP & 1) &&
           instruction->base_moves <= 0;
}

/* Sets `operation` to MW_OP_INVALID if the bytes are no instruction. */
void mw_instruction_decode(const uint8_t *code, size_t bytes, uintptr_t ip, struct mw_instruction *out);
/* Quicker. Returns the length, or 0, and the target if it is a direct jump. */
unsigned mw_instruction_measure(const uint8_t *code, size_t bytes, uintptr_t ip, uintptr_t *target);

#endif
