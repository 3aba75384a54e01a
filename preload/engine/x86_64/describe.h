/* Says what an instruction is in terms that name no CPU: its operations, and for a window what it
 * reads and writes. Nothing here allocates or locks. */
#pragma once

#include "preload/engine/x86_64/cost.h"
#include "preload/observer/code.h"

void describe_operations(const struct decoded_instruction *instruction,
                         struct operation_counts *operations);

/* The caller has set `is_waiting`, and sets what the site tells. */
void describe_instruction(const struct decoded_instruction *instruction,
                          struct described_instruction *described);

/* The operand whose addresses a window logs, or NULL. */
const ZydisDecodedOperand *describe_logged_operand(const struct decoded_instruction *instruction);

/* Whether it is a source of FP arithmetic that a window can copy. */
bool describe_is_shown(const struct decoded_instruction *instruction,
                       const ZydisDecodedOperand *operand);

static inline bool is_general_register(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15;
}

/* For XMM, YMM and ZMM registers. */
static inline unsigned vector_register_number(ZydisRegister reg)
{
    return (reg - ZYDIS_REGISTER_XMM0) % 32;
}

/* Whether it is a streaming store. */
bool describe_bypasses_caches(const ZydisDecodedInstruction *decoded);
