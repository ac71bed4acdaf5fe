/*
 * What gathers' indices are made with, in AVX. Joining vectors, or taking half of one, counts as a copy: the
 * lane that it brings down is as much an index as the one that was there.
 */
#include "instruction.h"

#if MW_HAVE_ZYDIS
#include "mw_format.h"
#include "os/sys.h"
#include "zydis.h"

#define NAMED(name) ZYDIS_MNEMONIC_V##name

static const struct {
    uint8_t operation;
    bool ignores_lanes;
    ZydisMnemonic mnemonics[16];
} vector_operations[] = {
    { MW_OP_MOVE,
      true,
      { NAMED(MOVD), NAMED(MOVQ), NAMED(MOVDQA), NAMED(MOVDQA32), NAMED(MOVDQA64), NAMED(MOVDQU),
        NAMED(MOVDQU8), NAMED(MOVDQU16), NAMED(MOVDQU32), NAMED(MOVDQU64), NAMED(MOVAPS), NAMED(MOVAPD),
        NAMED(MOVUPS), NAMED(MOVUPD), NAMED(LDDQU), NAMED(MOVNTDQA) } },
    { MW_OP_MOVE,
      true,
      { NAMED(EXTRACTI128), NAMED(EXTRACTF128), NAMED(EXTRACTI32X4), NAMED(EXTRACTI32X8), NAMED(EXTRACTI64X2),
        NAMED(EXTRACTI64X4), NAMED(EXTRACTF64X4), NAMED(INSERTI128), NAMED(INSERTF128), NAMED(INSERTI32X8),
        NAMED(INSERTI64X4), NAMED(PERM2I128), NAMED(PERM2F128), NAMED(SHUFI32X4), NAMED(SHUFI64X2) } },
    { MW_OP_MOVE,
      true,
      { NAMED(PINSRD), NAMED(PINSRQ), NAMED(PUNPCKLDQ), NAMED(PUNPCKLQDQ), NAMED(PUNPCKHQDQ),
        NAMED(PSRLDQ) } },
    { MW_OP_MOVE,
      false,
      { NAMED(PBROADCASTD), NAMED(PBROADCASTQ), NAMED(BROADCASTSS), NAMED(BROADCASTSD), NAMED(PMOVZXBD),
        NAMED(PMOVZXBQ), NAMED(PMOVZXWD), NAMED(PMOVZXWQ), NAMED(PMOVZXDQ), NAMED(PMOVQD) } },
    { MW_OP_MOVE_SIGNED,
      false,
      { NAMED(PMOVSXBD), NAMED(PMOVSXBQ), NAMED(PMOVSXWD), NAMED(PMOVSXWQ), NAMED(PMOVSXDQ) } },
    { MW_OP_ADD, false, { NAMED(PADDD), NAMED(PADDQ) } },
    { MW_OP_SUBTRACT, false, { NAMED(PSUBD), NAMED(PSUBQ) } },
    { MW_OP_AND, true, { NAMED(PAND), NAMED(PANDD), NAMED(PANDQ), NAMED(ANDPS), NAMED(ANDPD) } },
    { MW_OP_OR, true, { NAMED(POR), NAMED(PORD), NAMED(PORQ) } },
    { MW_OP_XOR, true, { NAMED(PXOR), NAMED(PXORD), NAMED(PXORQ), NAMED(XORPS), NAMED(XORPD) } },
    { MW_OP_MULTIPLY, false, { NAMED(PMULLD), NAMED(PMULLQ) } },
    { MW_OP_SHIFT_LEFT, false, { NAMED(PSLLD), NAMED(PSLLQ), NAMED(PSLLVD), NAMED(PSLLVQ) } },
    { MW_OP_SHIFT_RIGHT, false, { NAMED(PSRLD), NAMED(PSRLQ), NAMED(PSRLVD), NAMED(PSRLVQ) } },
    { MW_OP_SHIFT_RIGHT_SIGNED, false, { NAMED(PSRAD), NAMED(PSRAQ), NAMED(PSRAVD), NAMED(PSRAVQ) } },
    { MW_OP_MULTIPLY_HALVES, true, { NAMED(PMULUDQ) } },
    { MW_OP_MULTIPLY_HALVES_SIGNED, true, { NAMED(PMULDQ) } },
    { MW_OP_MINIMUM, false, { NAMED(PMINSD), NAMED(PMINSQ) } },
    { MW_OP_MAXIMUM, false, { NAMED(PMAXSD), NAMED(PMAXSQ) } },
};

static uint8_t lane_bytes(const ZydisDecodedOperand *operand, bool ignores_lanes)
{
    return MW_MIN(ignores_lanes ? operand->size : operand->element_size, 64) / 8;
}

static void note_lane_arithmetic(const ZydisDecodedOperand *operands, uint8_t operation, bool ignores_lanes,
                                 struct mw_instruction *out)
{
    bool is_masked = operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     ZydisRegisterGetClass(operands[1].reg.value) == ZYDIS_REGCLASS_MASK;
    const ZydisDecodedOperand *left = &operands[1 + is_masked],
                              *right = left + (operation > MW_OP_MOVE_SIGNED);
    out->operation = operation;
    out->on_vectors = true;
    out->loads_lanes = !is_masked || operands[1].reg.value == ZYDIS_REGISTER_K0;
    out->destination = mw_zydis_operand(&operands[0], out);
    out->left = mw_zydis_operand(left, out);
    out->right = mw_zydis_operand(right, out);
    out->bytes = lane_bytes(&operands[0], ignores_lanes);
    out->right_bytes = out->right == MW_OPERAND_IMMEDIATE ? 8 : lane_bytes(right, ignores_lanes);
}

/* How compilers write -1. */
static bool sets_all_bits(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
    if (decoded->mnemonic == NAMED(PTERNLOGD))
        return (uint8_t)decoded->raw.imm[0].value.u == UINT8_MAX;
    return decoded->mnemonic == NAMED(PCMPEQD) && operands[2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[1].reg.value == operands[2].reg.value;
}

void mw_zydis_note_vectors(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                           struct mw_instruction *out)
{
    if (out->lanes && (out->access_flags & MW_SAMPLE_LOAD))
        note_lane_arithmetic(operands, MW_OP_MOVE, true, out);
    for (size_t i = 0; i < MW_COUNT(vector_operations); i++)
        for (size_t j = 0; j < MW_COUNT(vector_operations[i].mnemonics); j++)
            if (vector_operations[i].mnemonics[j] == decoded->mnemonic)
                note_lane_arithmetic(operands, vector_operations[i].operation,
                                     vector_operations[i].ignores_lanes, out);
    if (sets_all_bits(decoded, operands)) {
        note_lane_arithmetic(operands, MW_OP_MOVE, true, out);
        out->right = MW_OPERAND_IMMEDIATE;
        out->immediate = -1;
    }
}

#endif
