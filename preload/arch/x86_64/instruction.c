#include "instruction.h"

#if MW_HAVE_ZYDIS
#include "mw_format.h"
#include "os/sys.h"
#include "zydis.h"

#include <string.h>

static const struct {
    ZydisMnemonic mnemonic;
    uint8_t operation;
    int8_t implied_right;
} operations[] = {
    { ZYDIS_MNEMONIC_MOV, MW_OP_MOVE, 0 },
    { ZYDIS_MNEMONIC_MOVZX, MW_OP_MOVE, 0 },
    { ZYDIS_MNEMONIC_MOVSX, MW_OP_MOVE_SIGNED, 0 },
    { ZYDIS_MNEMONIC_MOVSXD, MW_OP_MOVE_SIGNED, 0 },
    { ZYDIS_MNEMONIC_CDQE, MW_OP_MOVE_SIGNED, 0 },
    { ZYDIS_MNEMONIC_LEA, MW_OP_LOAD_ADDRESS, 0 },
    { ZYDIS_MNEMONIC_ADD, MW_OP_ADD, 0 },
    { ZYDIS_MNEMONIC_INC, MW_OP_ADD, 1 },
    { ZYDIS_MNEMONIC_SUB, MW_OP_SUBTRACT, 0 },
    { ZYDIS_MNEMONIC_DEC, MW_OP_SUBTRACT, 1 },
    { ZYDIS_MNEMONIC_CMP, MW_OP_SUBTRACT, 0 },
    { ZYDIS_MNEMONIC_AND, MW_OP_AND, 0 },
    { ZYDIS_MNEMONIC_TEST, MW_OP_AND, 0 },
    { ZYDIS_MNEMONIC_OR, MW_OP_OR, 0 },
    { ZYDIS_MNEMONIC_XOR, MW_OP_XOR, 0 },
    { ZYDIS_MNEMONIC_NOT, MW_OP_XOR, -1 },
    { ZYDIS_MNEMONIC_IMUL, MW_OP_MULTIPLY, 0 },
    { ZYDIS_MNEMONIC_MUL, MW_OP_MULTIPLY_WIDE, 0 },
    { ZYDIS_MNEMONIC_DIV, MW_OP_DIVIDE, 0 },
    { ZYDIS_MNEMONIC_IDIV, MW_OP_DIVIDE_SIGNED, 0 },
    { ZYDIS_MNEMONIC_NEG, MW_OP_MULTIPLY, -1 },
    { ZYDIS_MNEMONIC_SHL, MW_OP_SHIFT_LEFT, 0 },
    { ZYDIS_MNEMONIC_SHLX, MW_OP_SHIFT_LEFT, 0 },
    { ZYDIS_MNEMONIC_SHR, MW_OP_SHIFT_RIGHT, 0 },
    { ZYDIS_MNEMONIC_SHRX, MW_OP_SHIFT_RIGHT, 0 },
    { ZYDIS_MNEMONIC_SAR, MW_OP_SHIFT_RIGHT_SIGNED, 0 },
    { ZYDIS_MNEMONIC_SARX, MW_OP_SHIFT_RIGHT_SIGNED, 0 },
};

static ZydisDecoder decoder_for(bool minimal)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, minimal);
    return decoder;
}

static uint8_t whole_register(ZydisRegister name)
{
    static const uint8_t first_eight[] = { MW_REG_AX, MW_REG_CX, MW_REG_DX, MW_REG_BX,
                                           MW_REG_SP, MW_REG_BP, MW_REG_SI, MW_REG_DI };
    if (name == ZYDIS_REGISTER_NONE)
        return MW_OPERAND_NONE;
    if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
        return MW_REG_IP;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_FLAGS)
        return MW_REG_FLAGS;
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return MW_OPERAND_VECTOR + whole - ZYDIS_REGISTER_ZMM0;
    unsigned number = whole - ZYDIS_REGISTER_RAX;
    return number < 8 ? first_eight[number] : number < 16 ? MW_REG_R8 + number - 8 : MW_OPERAND_OPAQUE;
}

uint8_t mw_zydis_operand(const ZydisDecodedOperand *operand, struct mw_instruction *out)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return MW_OPERAND_MEMORY;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        out->immediate = operand->imm.value.s;
        return MW_OPERAND_IMMEDIATE;
    }
    bool high_byte = operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
    return high_byte ? MW_OPERAND_OPAQUE : whole_register(operand->reg.value);
}

/* Zydis gives these a memory operand, though they wait for no data and may name any address. */
static bool only_names_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
    ZydisInstructionCategory category = decoded->meta.category;
    return (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) ||
           category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP;
}

static uint16_t access_flags_of(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
    unsigned bytes = operand->size / 8;
    bool atomic = (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG;
    return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? MW_SAMPLE_LOAD : 0) |
           (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? MW_SAMPLE_STORE : 0) |
           (atomic ? MW_SAMPLE_ATOMIC : 0) |
           (bytes && bytes <= 64 ? (32 - __builtin_clz(bytes)) << MW_SAMPLE_WIDTH_SHIFT : 0);
}

/* Pushes, pops and string operations move their own base register. */
static void note_moving_base(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                             struct mw_instruction *out)
{
    int8_t bytes = (int8_t)(operand->size / 8);
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        out->base_moves = bytes;
        out->repeats =
            decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    } else if (out->access.base == MW_REG_SP && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
        bool pushes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        out->base_moves = (int8_t)(pushes ? -bytes : bytes);
        out->access.displacement = pushes ? -bytes : 0;
    }
}

static void note_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                        struct mw_instruction *out)
{
    if (out->access_flags) { /* the first operand is the explicit one, or a string's destination */
        out->copies = decoded->meta.category == ZYDIS_CATEGORY_STRINGOP;
        return;
    }
    int64_t displacement = operand->mem.disp.value;
    out->access = (struct mw_access){ .displacement = (int32_t)displacement,
                                      .base = whole_register(operand->mem.base),
                                      .index = whole_register(operand->mem.index),
                                      .scale = operand->mem.scale,
                                      .narrow = decoded->address_width == 32,
                                      .in_tls = operand->mem.segment == ZYDIS_REGISTER_FS };
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) { /* the odd opcodes take 64-bit indices */
        out->access.narrow_index = !(decoded->opcode & 1);
        out->lanes = decoded->avx.vector_length / MW_MAX(operand->size, out->access.narrow_index ? 32 : 64);
    }
    if (operand->mem.segment == ZYDIS_REGISTER_GS || displacement != (int32_t)displacement ||
        decoded->mnemonic == ZYDIS_MNEMONIC_XLAT) {
        out->operation = MW_OP_OPAQUE;
    } else if (!only_names_memory(decoded, operand)) {
        out->access_flags = access_flags_of(decoded, operand);
        out->prefetches = decoded->meta.category == ZYDIS_CATEGORY_PREFETCH;
        note_moving_base(decoded, operand, out);
    }
}

static void note_arithmetic(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                            uint8_t operation, int8_t implied_right, struct mw_instruction *out)
{
    unsigned given = decoded->mnemonic == ZYDIS_MNEMONIC_CDQE ? 2 : decoded->operand_count_visible;
    if (given < 2 && !implied_right && operation == MW_OP_MULTIPLY)
        operation = MW_OP_MULTIPLY_WIDE_SIGNED;
    bool writes = operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    out->operation = operation;
    out->destination = writes ? mw_zydis_operand(&operands[0], out) : MW_OPERAND_NONE;
    out->left = mw_zydis_operand(&operands[given == 3], out);
    out->right = implied_right ? MW_OPERAND_IMMEDIATE : mw_zydis_operand(&operands[given - 1], out);
    out->bytes = operands[0].size / 8;
    out->right_bytes = out->right == MW_OPERAND_IMMEDIATE ? 8 : operands[given - 1].size / 8;
    if (implied_right)
        out->immediate = (int64_t)implied_right;
    if (out->bytes > 8 || out->right_bytes > 8 || !out->bytes || !out->right_bytes)
        out->operation = MW_OP_OTHER;
}

/* A push or pop copies between its operand and the stack. */
static void note_stack_copy(const ZydisDecodedOperand *operand, bool pushes, struct mw_instruction *out)
{
    uint8_t other = mw_zydis_operand(operand, out);
    if (other == MW_OPERAND_MEMORY || other == MW_REG_SP || operand->size != 64)
        return;
    out->operation = MW_OP_MOVE;
    out->destination = pushes ? MW_OPERAND_MEMORY : other;
    out->right = pushes ? other : MW_OPERAND_MEMORY;
    out->bytes = out->right_bytes = 8;
}

static uintptr_t target_of(const ZydisDecodedInstruction *decoded, uintptr_t ip)
{
    return decoded->raw.imm[0].is_relative ? ip + decoded->length + decoded->raw.imm[0].value.s : 0;
}

static void note_operation(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                           struct mw_instruction *out)
{
    ZydisInstructionCategory category = decoded->meta.category;
    uintptr_t target = target_of(decoded, out->ip);
    out->condition = decoded->opcode & 15;
    if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT) {
        out->operation = MW_OP_OPAQUE;
    } else if (out->written >> MW_REG_IP & 1) {
        bool tests_flags =
            category == ZYDIS_CATEGORY_COND_BR && decoded->opcode >= 0x70 && decoded->opcode < 0x90;
        out->operation = tests_flags                                      ? MW_OP_JUMP_IF
                         : target && category == ZYDIS_CATEGORY_UNCOND_BR ? MW_OP_JUMP
                                                                          : MW_OP_LEAVE;
        out->immediate = (int64_t)target;
    } else if (category == ZYDIS_CATEGORY_CMOV) {
        note_arithmetic(decoded, operands, MW_OP_MOVE_IF, 0, out);
    } else if (category == ZYDIS_CATEGORY_SETCC) {
        note_arithmetic(decoded, operands, MW_OP_SET_IF, 1, out);
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_PUSH || decoded->mnemonic == ZYDIS_MNEMONIC_POP) {
        note_stack_copy(operands, decoded->mnemonic == ZYDIS_MNEMONIC_PUSH, out);
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        note_stack_copy(&operands[1], false, out);
        out->pops_frame = true;
    } else if (decoded->attributes & (ZYDIS_ATTRIB_HAS_VEX | ZYDIS_ATTRIB_HAS_EVEX)) {
        mw_zydis_note_vectors(decoded, operands, out);
    }
    for (size_t i = 0; i < MW_COUNT(operations); i++)
        if (operations[i].mnemonic == decoded->mnemonic)
            note_arithmetic(decoded, operands, operations[i].operation, operations[i].implied_right, out);
}

static bool is_quick(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *first,
                     uint8_t operation)
{
    if (operation != MW_OP_OTHER)
        return operation <= MW_OP_MULTIPLY_WIDE_SIGNED;
    bool on_vectors = decoded->operand_count && first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      first->reg.value >= ZYDIS_REGISTER_XMM0 && first->reg.value <= ZYDIS_REGISTER_ZMM31;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    return on_vectors && !strstr(name, "div") && !strstr(name, "sqrt");
}

void mw_instruction_decode(const uint8_t *code, size_t bytes, uintptr_t ip, struct mw_instruction *out)
{
    ZydisDecoder decoder = decoder_for(false);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    *out = (struct mw_instruction){ .ip = ip, .operation = MW_OP_INVALID };
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, bytes, &decoded, operands)))
        return;
    out->operation = MW_OP_OTHER;
    out->length = decoded.length;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory(&decoded, operand, out);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            out->written |= MW_BIT(whole_register(operand->reg.value));
    }
    if (out->base_moves) /* Zydis lists the pointer of some string operations as only read */
        out->written |= MW_BIT(out->access.base) | (out->copies ? MW_BIT(MW_REG_SI) | MW_BIT(MW_REG_DI) : 0);
    out->written &= MW_BIT(MW_ALL_REGISTERS) - 1;
    if (out->operation != MW_OP_OPAQUE)
        note_operation(&decoded, operands, out);
    out->quick = is_quick(&decoded, operands, out->operation);
}

unsigned mw_instruction_measure(const uint8_t *code, size_t bytes, uintptr_t ip, uintptr_t *target)
{
    ZydisDecoder decoder = decoder_for(true);
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code, bytes, &decoded)))
        return 0;
    *target = target_of(&decoded, ip);
    return decoded.length;
}

#else

void mw_instruction_decode(const uint8_t *, size_t, uintptr_t ip, struct mw_instruction *out)
{
    *out = (struct mw_instruction){ .ip = ip, .operation = MW_OP_INVALID };
}

unsigned mw_instruction_measure(const uint8_t *, size_t, uintptr_t, uintptr_t *)
{
    return 0;
}

#endif
