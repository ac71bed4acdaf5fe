/* Shared by instruction.c and avx.c, the only files that know Zydis. */
#ifndef MW_ARCH_ZYDIS_H
#define MW_ARCH_ZYDIS_H

#include "instruction.h"

#include <Zydis/Zydis.h>

/* Returns a register or an MW_OPERAND_*, and keeps an immediate's value in `out`. */
uint8_t mw_zydis_operand(const ZydisDecodedOperand *operand, struct mw_instruction *out);
/* Fills in the operation of a VEX or EVEX instruction, if it is one that we model. */
void mw_zydis_note_vectors(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                           struct mw_instruction *out);

#endif
