/* Copies the program's instructions into the cache. They run as they are, so every instruction set
 * extension works; only an operand that is relative to RIP has to change. */
#include <string.h>

#include "preload/engine/x86_64/writer.h"

enum {
    MODRM_WITH_DISPLACEMENT = 0x80,
    MODRM_REGISTER_FIELD = 0x38,
    REX_W = 0x48,
    REX_B = 0x01,
    INVERTED_B = 0x20, /* in the second byte of a three-byte VEX, XOP or EVEX prefix */
    THREE_BYTE_VEX = 0xc4,
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_ADDRESS_SIZE = 0x67,
    MOVE_TO_REGISTER = 0x8b,
};

/* Copies the instruction, and returns where it can be edited. */
static uint8_t *copy_bytes(struct assembler *code, const struct instruction *instruction)
{
    uint8_t *copy = code->writable + code->offset;

    x86_bytes(code, (const void *)instruction->pc, instruction->decoded.length);
    return copy;
}

/* Turns the copy's RIP-relative operand into [base + displacement], of the same length. */
static void rebase(uint8_t *copy, const ZydisDecodedInstruction *decoded, enum reg base,
                   int32_t displacement)
{
    uint8_t *modrm = &copy[decoded->raw.modrm.offset];

    *modrm = (uint8_t)(MODRM_WITH_DISPLACEMENT | (*modrm & MODRM_REGISTER_FIELD) | base);
    memcpy(copy + decoded->raw.disp.offset, &displacement, sizeof(displacement));
    /* RIP ignores the bit that extends the base register; `base` does not. */
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        copy[decoded->raw.evex.offset + 1] |= INVERTED_B;
    else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
        copy[decoded->raw.xop.offset + 1] |= INVERTED_B;
    else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
        if (copy[decoded->raw.vex.offset] == THREE_BYTE_VEX)
            copy[decoded->raw.vex.offset + 1] |= INVERTED_B;
    } else if (decoded->attributes & ZYDIS_ATTRIB_HAS_REX)
        copy[decoded->raw.rex.offset] &= (uint8_t)~REX_B;
}

static bool is_within_reach(uintptr_t address, uintptr_t from)
{
    intptr_t distance = (intptr_t)(address - from);

    return distance == (int32_t)distance;
}

/* The operand is out of the cache's reach, so a borrowed register holds an address near it. */
static void write_far_copy(struct writer *writer, const struct instruction *instruction,
                           uintptr_t address)
{
    enum { WITHOUT_EXTENSION_BIT = 0xff };
    struct loans *loans = &writer->loans;

    if (loans->far_base == NO_REGISTER || !is_within_reach(address, loans->far_address)) {
        if (loans->far_base == NO_REGISTER)
            loans->far_base = writer_borrow_any(writer, WITHOUT_EXTENSION_BIT);
        loans->far_address = address;
        x86_set(writer->code, loans->far_base, address);
    }
    rebase(copy_bytes(writer->code, instruction), &instruction->decoded, loans->far_base,
           (int32_t)(address - loans->far_address));
}

void write_copy(struct writer *writer, const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    uintptr_t address = instruction_relative_address(instruction);

    if (writer->logs)
        write_log_of_accesses(writer, instruction);
    uintptr_t end_of_copy = (uintptr_t)x86_here(writer->code) + decoded->length;
    if (!address) {
        copy_bytes(writer->code, instruction);
    } else if (is_within_reach(address, end_of_copy)) {
        int32_t displacement = (int32_t)(address - end_of_copy);

        memcpy(copy_bytes(writer->code, instruction) + decoded->raw.disp.offset, &displacement,
               sizeof(displacement));
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->operand_width == 64) {
        x86_set(writer->code, instruction->operands[0].reg.value - ZYDIS_REGISTER_RAX, address);
    } else {
        write_far_copy(writer, instruction, address);
    }
    writer_charge(writer, instruction);
}

static void mark_as_repeating(struct writer *writer, unsigned spilled)
{
    struct mark mark = writer_state(writer);

    mark.repeating = true;
    mark.spilled = (uint16_t)spilled;
    cache_mark(&writer->engine->cache, mark);
}

/* It gets a counter of its own, which rises by as much as RCX falls. */
void write_repeat(struct writer *writer, const struct instruction *instruction)
{
    struct engine *engine = writer->engine;
    struct counters *counters = &engine->counters;
    struct assembler *code = writer->code;
    struct cost each = { 0 };

    if (!writer->counts) {
        write_copy(writer, instruction);
        return;
    }
    if (writer->logs)
        write_log_of_repeat(writer);
    writer_give_back(writer, ALL_REGISTERS);
    writer->loans.saved = 0;
    cost_add_instruction(&each, instruction);
    uint32_t counter = counters_add(
        counters, counters_add_charge(counters, NO_CHARGE, writer->path.code_site, &each, 0));

    x86_store(code, &engine->repeat_start, RCX);
    x86_store_dword(code, &engine->repeat_counter, counter);
    mark_as_repeating(writer, 0);
    copy_bytes(code, instruction);

    writer->pc = instruction->next_pc;
    mark_as_repeating(writer, 0);
    write_spill(engine, BRANCH_REGISTERS);
    mark_as_repeating(writer, BRANCH_REGISTERS);
    x86_not(code, RCX); /* -RCX - 1 */
    x86_load(code, RAX, &engine->repeat_start);
    x86_add(code, RAX, RAX, RCX, 1);
    x86_load(code, RCX, &counters->values[counter]);
    x86_add(code, RAX, RAX, RCX, 0);
    x86_store_byte(code, &counters->cards[counter / COUNTERS_PER_CARD], 1);
    x86_store(code, &counters->values[counter], RAX);

    writer->loans.taken = BRANCH_REGISTERS;
    writer_mark(writer);
    writer_give_back(writer, BRANCH_REGISTERS);
}

static void write_prefix_if(struct assembler *code, bool wanted, uint8_t prefix)
{
    if (wanted)
        x86_bytes(code, &prefix, 1);
}

/* A `mov` takes the branch's operand as it is encoded. */
void write_load_of_target(struct writer *writer, const struct instruction *branch, enum reg to)
{
    const ZydisDecodedInstruction *decoded = &branch->decoded;
    const uint8_t *operand = (const uint8_t *)branch->pc + decoded->raw.modrm.offset;
    uintptr_t address = instruction_relative_address(branch);
    struct assembler *code = writer->code;

    if (branch->flow == FLOW_RETURN) {
        x86_load_through(code, to, RSP);
        return;
    }
    if (address)
        x86_set(code, to, address);
    write_prefix_if(code, decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS, PREFIX_FS);
    write_prefix_if(code, decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS, PREFIX_GS);
    write_prefix_if(code, decoded->address_width == 32, PREFIX_ADDRESS_SIZE);
    if (address) {
        x86_load_through(code, to, to);
        return;
    }
    const uint8_t start[] = { (uint8_t)(REX_W | decoded->raw.rex.X << 1 | decoded->raw.rex.B),
                              MOVE_TO_REGISTER,
                              (uint8_t)((*operand & ~MODRM_REGISTER_FIELD) | to << 3) };
    x86_bytes(code, start, sizeof(start));
    x86_bytes(code, operand + 1, branch->next_pc - (uintptr_t)(operand + 1));
}
