#include "preload/engine/x86_64/form.h"

#include <string.h>

#include "preload/engine/x86_64/describe.h"
#include "preload/engine/x86_64/x86.h"

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static enum form_role role_of(const struct decoded_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;

    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_POP:
        return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       is_general_register(operands[0].reg.value) &&
                       operands[0].reg.value != ZYDIS_REGISTER_RSP
                   ? ROLE_POP
                   : ROLE_NONE;
    case ZYDIS_MNEMONIC_ADD:
        return is_register(&operands[0], ZYDIS_REGISTER_RSP) &&
                       operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                   ? ROLE_ADD_TO_STACK_POINTER
                   : ROLE_NONE;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return ROLE_PADDING;
    case ZYDIS_MNEMONIC_PAUSE:
        return ROLE_PAUSE;
    case ZYDIS_MNEMONIC_ENDBR64:
        return ROLE_BRANCH_LANDING;
    case ZYDIS_MNEMONIC_LEA:
        return decoded->operand_width == 64 ? ROLE_WIDE_LEA : ROLE_NONE;
    default:
        return ROLE_NONE;
    }
}

/* Some rare instructions store through a register that they do not list as an address. */
static bool is_plain_computation(const struct decoded_instruction *instruction)
{
    if (decoded_may_store(instruction))
        return false;
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LOGICAL_FP:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_SSE:
    case ZYDIS_CATEGORY_AVX:
    case ZYDIS_CATEGORY_VFMA:
        return true;
    default:
        return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
    }
}

/* A shift by zero and a repeat of zero leave the flags as they were. A flag that the manuals call
 * undefined is often left too, so only the one that no program reads is trusted to be gone. */
static void note_flags(const struct decoded_instruction *instruction, struct form *form)
{
    const ZydisAccessedFlags *flags = instruction->decoded.cpu_flags;
    ZydisInstructionCategory category = instruction->decoded.meta.category;

    if (!flags)
        return;
    form->flags_tested = (uint16_t)flags->tested;
    if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE &&
        instruction->flow != FLOW_REPEAT)
        form->flags_overwritten = (uint16_t)(flags->modified | flags->set_0 | flags->set_1 |
                                             (flags->undefined & ZYDIS_CPUFLAG_AF));
}

static void note_base_extension(const ZydisDecodedInstruction *decoded, const uint8_t *bytes,
                                struct form *form)
{
    enum { THREE_BYTE_VEX = 0xc4, REX_B = 0x01, INDEX_AND_BASE = 0x03 };
    enum { INVERTED_B = 0x20 }; /* in the second byte of a three-byte VEX, XOP or EVEX prefix */

    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
        form->extension_offset = decoded->raw.evex.offset + 1;
        form->extension_bits_to_set = INVERTED_B;
    } else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP) {
        form->extension_offset = decoded->raw.xop.offset + 1;
        form->extension_bits_to_set = INVERTED_B;
    } else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
        form->extension_offset = decoded->raw.vex.offset + 1;
        if (bytes[decoded->raw.vex.offset] == THREE_BYTE_VEX)
            form->extension_bits_to_set = INVERTED_B;
    } else if (decoded->attributes & ZYDIS_ATTRIB_HAS_REX) {
        form->extension_offset = decoded->raw.rex.offset;
        form->extension_bits_to_clear = REX_B;
        form->index_and_base_extensions = bytes[form->extension_offset] & INDEX_AND_BASE;
    }
    if (form->extension_bits_to_set)
        form->index_and_base_extensions =
            (uint8_t)~bytes[form->extension_offset] / INVERTED_B & INDEX_AND_BASE;
}

static void note_branch_operand(const struct decoded_instruction *instruction, struct form *form)
{
    enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65 };
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operand = &instruction->operands[0];

    form->target_register = NO_REGISTER;
    if (instruction->flow != FLOW_JUMP_INDIRECT && instruction->flow != FLOW_CALL_INDIRECT)
        return;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        form->target_register = (uint8_t)(operand->reg.value - ZYDIS_REGISTER_RAX);
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS)
        form->segment_prefix = PREFIX_FS;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
        form->segment_prefix = PREFIX_GS;
    form->has_short_address = decoded->address_width == 32;
}

static void note_counts(const struct decoded_instruction *instruction, struct form *form)
{
    struct cost cost = { 0 };
    struct operation_counts operations = { 0 };

    cost_add_instruction(&cost, instruction);
    for (unsigned event = 0; event < COST_EVENT_COUNT; event++) {
        if (cost.events[event] == 0 || form->event_count == FORM_EVENTS_MAX)
            continue;
        form->events[form->event_count] = (uint8_t)event;
        form->event_amounts[form->event_count++] = cost.events[event];
    }
    describe_operations(instruction, &operations);
    for (unsigned operation = 0; operation < CLASS_COUNT; operation++) {
        if (operations.counts[operation] == 0 || form->operation_count == FORM_OPERATIONS_MAX)
            continue;
        form->operations[form->operation_count] = (uint8_t)operation;
        form->operation_amounts[form->operation_count++] = (uint8_t)operations.counts[operation];
    }
}

void form_make(const struct decoded_instruction *instruction, struct form *form)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    memset(form, 0, sizeof(*form));
    form->flow = instruction->flow;
    if (instruction->flow == FLOW_UNSUPPORTED)
        return;
    form->role = role_of(instruction);
    form->length = decoded->length;
    form->opcode = decoded->opcode;
    form->modrm_offset = decoded->raw.modrm.offset;
    form->immediate_size = decoded->raw.imm[1].size ? 0 : decoded->raw.imm[0].size / 8;
    form->is_plain_computation = is_plain_computation(instruction);
    form->is_relative = decoded_relative_address(instruction) != 0;
    form->registers = instruction->registers;
    note_flags(instruction, form);
    note_base_extension(decoded, (const uint8_t *)instruction->pc, form);
    note_branch_operand(instruction, form);
    note_counts(instruction, form);
}
