#include "preload/engine/x86_64/forms.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "preload/base/kernel.h"
#include "preload/base/memory.h"
#include "preload/engine/x86_64/describe.h"
#include "preload/engine/x86_64/x86.h"

/* A C compiler has about 15,000 forms. Those that find no room are decoded each time. */
enum { FORM_CAPACITY = 1 << 15, NODE_CAPACITY = 1 << 13 };

enum { PARTS_OF_LIMIT = 64 };

/* A tree with a level for each byte, and node 0 as its root. No instruction's encoding starts with
 * another's. A branch is 0, the index of a node, or NODE_CAPACITY plus the index of a form. */
static struct tree {
    _Atomic uint16_t nodes[NODE_CAPACITY][UINT8_MAX + 1];
    _Atomic uint32_t last_node, form_count;
    /* 0 for a form that is not ordinary. Whole functions are read by this small table. */
    uint8_t ordinary_lengths[FORM_CAPACITY];
    struct form forms[FORM_CAPACITY];
} * tree;

int forms_start(void)
{
    int result = decoder_load();

    /* Under a small limit on memory, what cannot be done without comes first. */
    if (result == 0 && !tree &&
        MIN(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)) / PARTS_OF_LIMIT >= sizeof(*tree))
        tree = memory_reserve(NULL, sizeof(*tree));
    return result;
}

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
    enum { THREE_BYTE_VEX = 0xc4, REX_B = 0x01 };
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
    }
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
    form->index_and_base_extensions = (uint8_t)(decoded->raw.rex.X << 1 | decoded->raw.rex.B);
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

/* Returns how many of the first bytes decide the form; 0 if it is not to be kept. */
static size_t make_form(const uint8_t *bytes, size_t size, struct form *form)
{
    struct decoded_instruction instruction;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;

    decode((uintptr_t)bytes, (uintptr_t)bytes + size, &instruction);
    memset(form, 0, sizeof(*form));
    form->flow = instruction.flow;
    if (instruction.flow == FLOW_UNSUPPORTED)
        return 0;
    form->role = role_of(&instruction);
    form->length = decoded->length;
    form->opcode = decoded->opcode;
    form->modrm_offset = decoded->raw.modrm.offset;
    form->immediate_size = decoded->raw.imm[1].size ? 0 : decoded->raw.imm[0].size / 8;
    form->is_plain_computation = is_plain_computation(&instruction);
    form->is_relative = decoded_relative_address(&instruction) != 0;
    form->registers = instruction.registers;
    note_flags(&instruction, form);
    note_base_extension(decoded, bytes, form);
    note_branch_operand(&instruction, form);
    note_counts(&instruction, form);

    /* The opcode of this one is its last byte. */
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return 0;
    if (decoded->raw.disp.size)
        return decoded->raw.disp.offset;
    return decoded->raw.imm[0].size ? decoded->raw.imm[0].offset : decoded->length;
}

/* Returns the index of the node that `branch` leads to, or 0 if there is no room for one. */
static uint16_t find_or_add_node(_Atomic uint16_t *branch)
{
    uint16_t found = *branch;

    if (found || tree->last_node >= NODE_CAPACITY)
        return found < NODE_CAPACITY ? found : 0;
    uint32_t added = ++tree->last_node;
    if (added >= NODE_CAPACITY)
        return 0;
    if (atomic_compare_exchange_strong(branch, &found, (uint16_t)added))
        return (uint16_t)added;
    return found < NODE_CAPACITY ? found : 0;
}

static void keep(const uint8_t *bytes, size_t deciding_count, struct form *form)
{
    uint16_t node = 0, none = 0;

    for (size_t i = 0; i + 1 < deciding_count; i++) {
        node = find_or_add_node(&tree->nodes[node][bytes[i]]);
        if (!node)
            return;
    }
    uint32_t index = tree->form_count < FORM_CAPACITY ? tree->form_count++ : FORM_CAPACITY;
    if (index >= FORM_CAPACITY)
        return;
    tree->forms[index] = *form;
    tree->forms[index].is_kept = true;
    if (form->flow == FLOW_NEXT && form->role != ROLE_PADDING && form->role != ROLE_PAUSE)
        tree->ordinary_lengths[index] = form->length;
    form->is_kept = atomic_compare_exchange_strong(&tree->nodes[node][bytes[deciding_count - 1]],
                                                   &none, (uint16_t)(NODE_CAPACITY + index));
}

/* FORM_CAPACITY if no kept form starts with the bytes in the range. */
static size_t index_of_form_at(uintptr_t pc, uintptr_t limit)
{
    uint16_t branch = 0;

    for (; tree && pc < limit; pc++) {
        branch =
            atomic_load_explicit(&tree->nodes[branch][*(const uint8_t *)pc], memory_order_acquire);
        if (branch == 0)
            break;
        if (branch >= NODE_CAPACITY)
            return branch - NODE_CAPACITY;
    }
    return FORM_CAPACITY;
}

const struct form *form_kept_at(uintptr_t pc, uintptr_t limit)
{
    size_t index = index_of_form_at(pc, limit);

    if (index == FORM_CAPACITY || tree->forms[index].length > limit - pc)
        return NULL;
    return &tree->forms[index];
}

uintptr_t forms_skip_ordinary(uintptr_t pc, uintptr_t limit)
{
    for (;;) {
        size_t index = index_of_form_at(pc, limit);
        size_t length = index == FORM_CAPACITY ? 0 : tree->ordinary_lengths[index];

        if (length == 0 || length > limit - pc)
            return pc;
        pc += length;
    }
}

void form_decode(uintptr_t pc, uintptr_t limit, struct form *form)
{
    make_form((const uint8_t *)pc, pc < limit ? limit - pc : 0, form);
}

/* Another thread may be rewriting the code, so the form and its key come from one copy. */
__attribute__((noinline)) static void decode_and_keep(uintptr_t pc, uintptr_t limit,
                                                      struct form *form)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = pc < limit ? MIN(limit - pc, sizeof(bytes)) : 0;

    memcpy(bytes, (const void *)pc, size);
    size_t deciding_count = make_form(bytes, size, form);
    if (tree && deciding_count)
        keep(bytes, deciding_count, form);
}

void form_read(uintptr_t pc, uintptr_t limit, struct form *form)
{
    const struct form *kept = form_kept_at(pc, limit);

    if (kept)
        *form = *kept;
    else
        decode_and_keep(pc, limit, form);
}
