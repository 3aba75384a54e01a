#include "preload/engine/x86_64/describe.h"

#include <string.h>

#include "preload/engine/x86_64/x86.h"

enum {
    FIRST_GENERAL_NUMBER = 1,
    FIRST_VECTOR_NUMBER = FIRST_GENERAL_NUMBER + REGISTER_COUNT,
    FIRST_MASK_NUMBER = FIRST_VECTOR_NUMBER + 32,
    FLAGS_NUMBER = FIRST_MASK_NUMBER + 8,
};

_Static_assert((int)FLAGS_NUMBER < (int)REGISTER_NUMBERS, "each register has a number");

/* Stands for the start of a thread's own storage. No real address is that high. */
#define THREAD_STORAGE (UINT64_C(1) << 62)

static bool is_vector_register(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31;
}

static bool uses_vectors(const struct decoded_instruction *instruction)
{
    for (size_t i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_vector_register(operand->reg.value))
            return true;
    }
    return false;
}

static bool is_sse_arithmetic(const ZydisDecodedInstruction *decoded)
{
    return cost_arithmetic_of(decoded)->shape == SCALAR ||
           cost_arithmetic_of(decoded)->shape == PACKED;
}

static bool is_move(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_SCATTER:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
        return true;
    default:
        return false;
    }
}

bool describe_bypasses_caches(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
        return true;
    default:
        return false;
    }
}

static bool is_atomic(const struct decoded_instruction *instruction)
{
    return (instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
           (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_XCHG &&
            instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);
}

static enum chain_link arithmetic_link(const struct arithmetic *kind)
{
    bool is_double = kind->precision == PRECISION_F64;

    if (kind->unit == UNIT_DIVIDE)
        return is_double ? LINK_DIVIDE_64 : LINK_DIVIDE_32;
    if (kind->unit == UNIT_ROOT)
        return is_double ? LINK_ROOT_64 : LINK_ROOT_32;
    return LINK_ADD + kind->unit;
}

static enum chain_link link_of(const struct decoded_instruction *instruction, bool is_vector)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (is_sse_arithmetic(decoded))
        return arithmetic_link(cost_arithmetic_of(decoded));
    if (is_atomic(instruction))
        return LINK_ATOMIC;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return LINK_INTEGER_DIVIDE;
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_PDEP:
    case ZYDIS_MNEMONIC_PEXT:
        return LINK_INTEGER_MULTIPLY;
    case ZYDIS_MNEMONIC_VPERMPD:
    case ZYDIS_MNEMONIC_VPERMPS:
    case ZYDIS_MNEMONIC_VPERMD:
    case ZYDIS_MNEMONIC_VPERMQ:
    case ZYDIS_MNEMONIC_VPERM2F128:
    case ZYDIS_MNEMONIC_VPERM2I128:
    case ZYDIS_MNEMONIC_VEXTRACTF128:
    case ZYDIS_MNEMONIC_VEXTRACTI128:
    case ZYDIS_MNEMONIC_PMULLD: /* a vector multiply takes about as long */
    case ZYDIS_MNEMONIC_VPMULLD:
    case ZYDIS_MNEMONIC_VPMULLQ:
    case ZYDIS_MNEMONIC_PMULUDQ:
    case ZYDIS_MNEMONIC_VPMULUDQ:
        return LINK_SHUFFLE;
    default:
        break;
    }
    if (is_move(decoded))
        return LINK_MOVE;
    if (!is_vector)
        return LINK_INTEGER;
    return decoded->meta.category == ZYDIS_CATEGORY_CONVERT ? LINK_CONVERT : LINK_VECTOR;
}

static unsigned width_of_access(unsigned bits)
{
    if (bits <= 64)
        return WIDTH_SCALAR;
    if (bits <= 128)
        return WIDTH_128;
    return bits <= 256 ? WIDTH_256 : WIDTH_512;
}

static void add_accesses(const struct decoded_instruction *instruction,
                         struct operation_counts *operations)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    for (size_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            operation_counts_add(operations, CLASS_GATHERED_ELEMENT,
                                 cost_gather_count(decoded, operand->size));
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM)
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            operation_counts_add(operations, CLASS_LOAD + width_of_access(operand->size), 1);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            operation_counts_add(operations, CLASS_STORE + width_of_access(operand->size), 1);
        if (describe_bypasses_caches(decoded))
            operation_counts_add(operations, CLASS_STREAMED_BYTE, operand->size / 8);
    }
}

static void add_control(enum flow flow, struct operation_counts *operations)
{
    if (flow == FLOW_JUMP_IF || flow == FLOW_JUMP_RCX || flow == FLOW_JUMP_INDIRECT ||
        flow == FLOW_CALL_INDIRECT)
        operation_counts_add(operations, CLASS_BRANCH, 1);
    if (flow >= FLOW_JUMP && flow <= FLOW_RETURN)
        operation_counts_add(operations, CLASS_JUMP, 1);
    if (flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT)
        operation_counts_add(operations, CLASS_CALL, 1);
}

void describe_operations(const struct decoded_instruction *instruction,
                         struct operation_counts *operations)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    enum chain_link link = link_of(instruction, uses_vectors(instruction));

    operation_counts_add(operations, CLASS_INSTRUCTION, 1);
    add_control(instruction->flow, operations);
    if (!cost_only_names_an_address(decoded))
        add_accesses(instruction, operations);
    if (link >= LINK_ADD && link <= LINK_ROOT_64)
        operation_counts_add(
            operations,
            CLASS_ADD + OPERAND_WIDTHS * (link - LINK_ADD) + cost_arithmetic_width(decoded), 1);
    else if (link == LINK_ATOMIC)
        operation_counts_add(operations, CLASS_ATOMIC, 1);
    else if (link == LINK_INTEGER_DIVIDE)
        operation_counts_add(operations, CLASS_INTEGER_DIVIDE_32 + (decoded->operand_width == 64),
                             1);
    else if (link >= LINK_VECTOR && link <= LINK_CONVERT)
        operation_counts_add(operations, CLASS_VECTOR, 1);
}

/* 0 for a register that carries no dependence. A core adjusts the stack pointer at no cost. */
static uint8_t number_of(ZydisRegister reg)
{
    unsigned bit = register_bit_of(reg);

    if (bit && bit != 1U << RSP)
        return (uint8_t)(FIRST_GENERAL_NUMBER + __builtin_ctz(bit));
    if (is_vector_register(reg))
        return (uint8_t)(FIRST_VECTOR_NUMBER + vector_register_number(reg));
    if (reg > ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
        return (uint8_t)(FIRST_MASK_NUMBER + reg - ZYDIS_REGISTER_K0);
    return 0;
}

/* Returns its place in the list, or the list's length if it is in none. */
static size_t append(uint8_t *list, size_t length, uint8_t number)
{
    size_t place = 0;

    while (place < length && list[place])
        place++;
    if (!number || place == length)
        return length;
    list[place] = number;
    return place;
}

/* With one register as both sources, its result does not depend on that. */
static bool cancels_itself(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VPXORD:
    case ZYDIS_MNEMONIC_VPXORQ:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
    case ZYDIS_MNEMONIC_PCMPEQD:
    case ZYDIS_MNEMONIC_VPCMPEQD:
    case ZYDIS_MNEMONIC_KXNORW:
    case ZYDIS_MNEMONIC_KXNORB:
        return true;
    default:
        return false;
    }
}

/* `ordinal` counts the data operands from 0. The high digit of an FMA's opcode gives its form. */
static bool is_summand(const struct decoded_instruction *instruction, enum chain_link link,
                       size_t ordinal)
{
    enum { FORM_132 = 0x9, FORM_213 = 0xa, FORM_231 = 0xb };
    unsigned form = instruction->decoded.opcode >> 4;

    if (link != LINK_FMA)
        return link == LINK_ADD;
    return (form == FORM_231 && ordinal == 0) || (form == FORM_132 && ordinal == 1) ||
           (form == FORM_213 && ordinal == 2);
}

static void describe_register(const ZydisDecodedOperand *operand, bool adds_to_it,
                              struct described_instruction *described)
{
    uint8_t number = number_of(operand->reg.value);

    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) {
        size_t place = append(described->inputs, INPUTS_MAX, number);

        if (adds_to_it && place < INPUTS_MAX)
            described->summands |= 1U << place;
    }
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        append(described->outputs, OUTPUTS_MAX, number);
}

static void describe_registers(const struct decoded_instruction *instruction,
                               struct described_instruction *described)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    size_t ordinal = 0;

    for (size_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        bool is_data = operand->encoding != ZYDIS_OPERAND_ENCODING_MASK;
        bool adds_to_it = is_data && is_summand(instruction, described->link, ordinal++);

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            describe_register(operand, adds_to_it, described);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            append(described->address_inputs, ADDRESS_INPUTS_MAX, number_of(operand->mem.base));
            append(described->address_inputs, ADDRESS_INPUTS_MAX, number_of(operand->mem.index));
            described->summands |= (unsigned)adds_to_it << MEMORY_INPUT;
        }
    }
    if (cancels_itself(decoded) && described->inputs[0] == described->inputs[1])
        memset(described->inputs, 0, sizeof(described->inputs));
    if (flags && flags->tested)
        append(described->inputs, INPUTS_MAX, FLAGS_NUMBER);
    if (flags && (flags->modified | flags->set_0 | flags->set_1))
        append(described->outputs, OUTPUTS_MAX, FLAGS_NUMBER);
}

/* The first that it loads or stores, other than the top of the stack by a push or a pop. */
static const ZydisDecodedOperand *accessed_operand(const struct decoded_instruction *instruction)
{
    if (instruction->flow != FLOW_NEXT || instruction->decoded.address_width != 64 ||
        instruction->registers == UINT16_MAX || cost_only_names_an_address(&instruction->decoded))
        return NULL;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
             operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) &&
            (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
             operand->mem.base != ZYDIS_REGISTER_RSP))
            return operand;
    }
    return NULL;
}

static bool is_in_thread_storage(const ZydisDecodedOperandMem *memory)
{
    return memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
}

const ZydisDecodedOperand *describe_logged_operand(const struct decoded_instruction *instruction)
{
    const ZydisDecodedOperand *operand = accessed_operand(instruction);

    if (!operand || is_in_thread_storage(&operand->mem))
        return NULL;
    return operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB || is_general_register(operand->mem.base) ||
                   is_general_register(operand->mem.index)
               ? operand
               : NULL;
}

static void describe_access(const struct decoded_instruction *instruction,
                            struct described_instruction *described)
{
    const ZydisDecodedOperand *operand = accessed_operand(instruction);

    if (!operand || described->is_waiting)
        return;
    const ZydisDecodedOperandMem *memory = &operand->mem;
    described->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    described->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    described->bypasses_caches = describe_bypasses_caches(&instruction->decoded);
    described->access_size =
        (uint8_t)(operand->size / 8 < LINE_BYTES ? operand->size / 8 : LINE_BYTES);
    described->is_private = is_in_thread_storage(memory) || (memory->base == ZYDIS_REGISTER_RSP &&
                                                             memory->index == ZYDIS_REGISTER_NONE);
    if (describe_logged_operand(instruction))
        described->words = memory->type == ZYDIS_MEMOP_TYPE_VSIB
                               ? (uint8_t)cost_gather_count(&instruction->decoded, operand->size)
                               : 1;
    else if (decoded_relative_address(instruction))
        described->fixed_address = decoded_relative_address(instruction);
    else if (!described->address_inputs[0])
        described->fixed_address =
            (is_in_thread_storage(memory) ? THREAD_STORAGE : 0) + (uint64_t)memory->disp.value;
}

static bool is_masked(const ZydisDecodedInstruction *decoded)
{
    return decoded->avx.mask.reg > ZYDIS_REGISTER_K0 && decoded->avx.mask.reg <= ZYDIS_REGISTER_K7;
}

bool describe_is_shown(const struct decoded_instruction *instruction,
                       const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *last = &instruction->operands[decoded->operand_count_visible - 1];

    /* A scalar root takes only its upper lanes from its other source. */
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_READ) ||
        (cost_arithmetic_of(decoded)->unit == UNIT_ROOT && operand != last))
        return false;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return is_vector_register(operand->reg.value);
    /* Memory under a mask may not be there. */
    return operand == describe_logged_operand(instruction) && !is_masked(decoded) &&
           decoded->avx.broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID;
}

static void describe_lanes(const struct decoded_instruction *instruction,
                           struct described_instruction *described)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    enum precision precision = cost_arithmetic_of(decoded)->precision;

    if (!is_fp_arithmetic(described) || precision == PRECISION_F16 || described->is_waiting)
        return;
    described->lane_bytes = (uint8_t)(lane_bits(precision) / 8);
    described->lanes =
        (uint8_t)(width_bits(precision, cost_arithmetic_width(decoded)) / lane_bits(precision));
    described->is_masked = is_masked(decoded);
    for (size_t i = 0; i < decoded->operand_count_visible; i++)
        described->shown_operands += describe_is_shown(instruction, &instruction->operands[i]);
}

static uint8_t divisor_of(const struct decoded_instruction *instruction)
{
    const ZydisDecodedOperand *last =
        &instruction->operands[instruction->decoded.operand_count_visible - 1];

    return last->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(last->reg.value) : 0;
}

void describe_instruction(const struct decoded_instruction *instruction,
                          struct described_instruction *described)
{
    enum flow flow = instruction->flow;

    described->length = instruction->decoded.length;
    memcpy(described->bytes, (const void *)instruction->pc, described->length);
    described->is_vector = uses_vectors(instruction);
    described->link = link_of(instruction, described->is_vector);
    described->is_predicted = flow == FLOW_JUMP_IF || flow == FLOW_JUMP_RCX ||
                              flow == FLOW_JUMP_INDIRECT || flow == FLOW_CALL_INDIRECT;
    if (!cost_only_names_an_address(&instruction->decoded))
        describe_registers(instruction, described);
    if (is_division(described))
        described->divisor = divisor_of(instruction);
    describe_access(instruction, described);
    describe_lanes(instruction, described);
}
