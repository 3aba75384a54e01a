#include "preload/engine/x86_64/decode.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/library.h"
#include "common/base/text.h"

static struct {
    __typeof__(ZydisDecoderInit) *ZydisDecoderInit;
    __typeof__(ZydisDecoderDecodeInstruction) *ZydisDecoderDecodeInstruction;
    __typeof__(ZydisDecoderDecodeOperands) *ZydisDecoderDecodeOperands;
    __typeof__(ZydisRegisterGetLargestEnclosing) *ZydisRegisterGetLargestEnclosing;
    __typeof__(ZydisFormatterInit) *ZydisFormatterInit;
    __typeof__(ZydisFormatterFormatInstruction) *ZydisFormatterFormatInstruction;
    __typeof__(ZydisMnemonicGetString) *ZydisMnemonicGetString;
} zydis;

static ZydisDecoder decoder;
static ZydisFormatter formatter;

int decoder_load(void)
{
    static const struct library_import imports[] = {
        LIBRARY_IMPORT(zydis, ZydisDecoderInit),
        LIBRARY_IMPORT(zydis, ZydisDecoderDecodeInstruction),
        LIBRARY_IMPORT(zydis, ZydisDecoderDecodeOperands),
        LIBRARY_IMPORT(zydis, ZydisRegisterGetLargestEnclosing),
        LIBRARY_IMPORT(zydis, ZydisFormatterInit),
        LIBRARY_IMPORT(zydis, ZydisFormatterFormatInstruction),
        LIBRARY_IMPORT(zydis, ZydisMnemonicGetString),
    };

    static bool is_loaded; /* here, or in the process that forked this one */

    if (is_loaded)
        return 0;
    /* Its structures differ between versions, so only the one that we were built with will do. */
    int result = library_load(ZYDIS_SONAME, imports, ARRAY_LENGTH(imports));
    if (result)
        return result;
    if (ZYAN_FAILED(
            zydis.ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        ZYAN_FAILED(zydis.ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT)))
        return -EINVAL;
    is_loaded = true;
    return 0;
}

static enum flow branch_flow(const ZydisDecodedInstruction *decoded, enum flow direct,
                             enum flow indirect)
{
    /* AMD and Intel disagree on what an operand-size prefix does to a branch, unless REX.W
     * overrides it, as in the padded call to __tls_get_addr. */
    bool is_16_bit = (decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !decoded->raw.rex.W;

    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || is_16_bit)
        return FLOW_UNSUPPORTED;
    return decoded->raw.imm[0].is_relative ? direct : indirect;
}

static enum flow string_flow(const ZydisDecodedInstruction *decoded)
{
    if (!(decoded->attributes &
          (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
        return FLOW_NEXT;
    return decoded->address_width == 64 ? FLOW_REPEAT : FLOW_UNSUPPORTED;
}

static enum flow classify(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return branch_flow(decoded, FLOW_JUMP, FLOW_JUMP_INDIRECT);
    case ZYDIS_MNEMONIC_CALL:
        return branch_flow(decoded, FLOW_CALL, FLOW_CALL_INDIRECT);
    case ZYDIS_MNEMONIC_RET:
        return branch_flow(decoded, FLOW_RETURN, FLOW_RETURN);
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
        return branch_flow(decoded, FLOW_JUMP_RCX, FLOW_UNSUPPORTED);
    case ZYDIS_MNEMONIC_SYSCALL:
        return decoded->length == 2 ? FLOW_SYSCALL : FLOW_UNSUPPORTED;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_FAULT;
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
        return FLOW_NEXT;
    case ZYDIS_MNEMONIC_XBEGIN: /* an abort would undo the counts, and jump where we cannot see */
    case ZYDIS_MNEMONIC_INT:    /* may be a 32-bit system call */
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_WRFSBASE: /* moves the runtime's thread-local storage */
    case ZYDIS_MNEMONIC_UIRET:
    case ZYDIS_MNEMONIC_ENCLU:
        return FLOW_UNSUPPORTED;
    default:
        break;
    }
    if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
        return branch_flow(decoded, FLOW_JUMP_IF, FLOW_UNSUPPORTED);
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return string_flow(decoded);
    return decoded->meta.category == ZYDIS_CATEGORY_RET ? FLOW_UNSUPPORTED : FLOW_NEXT;
}

uint16_t register_bit_of(ZydisRegister part)
{
    if (part < ZYDIS_REGISTER_AL || part > ZYDIS_REGISTER_R15)
        return 0;
    return (
        uint16_t)(1U << (zydis.ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) -
                         ZYDIS_REGISTER_RAX));
}

static bool is_modrm_address(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
}

static void note_registers(struct decoded_instruction *instruction)
{
    uint16_t in_address = 0, others = 0;

    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        uint16_t registers = 0;

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            registers = register_bit_of(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            registers = register_bit_of(operand->mem.base) | register_bit_of(operand->mem.index);
        if (is_modrm_address(operand))
            in_address |= registers;
        else
            others |= registers;
    }
    /* What a system call or a privileged instruction uses depends on values. */
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_SYSTEM ||
        category == ZYDIS_CATEGORY_VTX || category == ZYDIS_CATEGORY_IO)
        others = UINT16_MAX;
    instruction->registers = in_address | others;
    instruction->registers_besides_address = others;
}

void decode(uintptr_t pc, uintptr_t limit, struct decoded_instruction *instruction)
{
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZydisDecoderContext context;

    instruction->pc = pc;
    instruction->flow = FLOW_UNSUPPORTED;
    if (pc >= limit || ZYAN_FAILED(zydis.ZydisDecoderDecodeInstruction(
                           &decoder, &context, (const void *)pc,
                           MIN(limit - pc, ZYDIS_MAX_INSTRUCTION_LENGTH), decoded)))
        return;
    instruction->next_pc = pc + decoded->length;
    instruction->flow = classify(decoded);
    if (instruction->flow == FLOW_UNSUPPORTED)
        return;
    if (ZYAN_FAILED(zydis.ZydisDecoderDecodeOperands(&decoder, &context, &instruction->decoded,
                                                     instruction->operands,
                                                     instruction->decoded.operand_count)) ||
        (decoded_relative_address(instruction) && instruction->decoded.address_width != 64))
        instruction->flow = FLOW_UNSUPPORTED;
    else
        note_registers(instruction);
}

void decode_to_text(const uint8_t *bytes, size_t length, bool only_name, char *text, size_t size)
{
    struct decoded_instruction instruction;
    const ZydisDecodedInstruction *decoded = &instruction.decoded;

    decode((uintptr_t)bytes, (uintptr_t)bytes + length, &instruction);
    *text = '\0';
    if (instruction.flow == FLOW_UNSUPPORTED)
        return;
    /* A branch's operand would be an address that means nothing to the reader. */
    if (only_name || decoded->raw.imm[0].is_relative ||
        ZYAN_FAILED(zydis.ZydisFormatterFormatInstruction(&formatter, decoded, instruction.operands,
                                                          decoded->operand_count_visible, text,
                                                          size, ZYDIS_RUNTIME_ADDRESS_NONE, NULL)))
        text_copy(text, size, zydis.ZydisMnemonicGetString(decoded->mnemonic));
}

/* A gather and a tile's load need an index. */
bool decoded_takes_any_address(const struct decoded_instruction *instruction)
{
    if (decoded_relative_address(instruction) ||
        instruction->decoded.meta.category == ZYDIS_CATEGORY_AMX_TILE)
        return false;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (is_modrm_address(operand))
            return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
                   operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    }
    return false;
}

bool decoded_may_store(const struct decoded_instruction *instruction)
{
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            return true;
    }
    return false;
}

uintptr_t decoded_relative_address(const struct decoded_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) || decoded->raw.modrm.mod != 0 ||
        decoded->raw.modrm.rm != 5 || decoded->raw.disp.size != 32)
        return 0;
    return instruction->next_pc + (uintptr_t)decoded->raw.disp.value;
}
