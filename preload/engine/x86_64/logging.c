/* Writes the code that fills the log of accesses. An address that is the same on each call, on the
 * stack, in a global or in thread-local storage, is taken to hit L1 and is left out. */
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/writer.h"

static void borrow_registers(struct writer *writer)
{
    struct loans *loans = &writer->loans;

    if (loans->log_address == NO_REGISTER)
        loans->log_address = writer_borrow_any(writer, ALL_REGISTERS);
    if (loans->log_cursor != NO_REGISTER)
        return;
    loans->log_cursor = writer_borrow_any(writer, ALL_REGISTERS);
    loans->logged_bytes = 0;
    x86_load(writer->code, loans->log_cursor, &writer->engine->log_cursor);
}

static void write_entry(struct writer *writer, const struct x86_address *address)
{
    struct loans *loans = &writer->loans;

    x86_compute(writer->code, loans->log_address, address);
    x86_store_through(writer->code, loans->log_cursor, loans->logged_bytes, loans->log_address);
    x86_store_word_through(writer->code, loans->log_cursor, loans->logged_bytes + LOG_SITE_OFFSET,
                           writer->path.code_site);
    loans->logged_bytes += sizeof(uint64_t);
}

static bool is_general(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15;
}

static struct x86_address address_of(const ZydisDecodedOperandMem *memory)
{
    return (struct x86_address){
        .has_base = is_general(memory->base),
        .base = (enum reg)(memory->base - ZYDIS_REGISTER_RAX),
        .index = is_general(memory->index) ? memory->index - ZYDIS_REGISTER_RAX : NO_REGISTER,
        .scale_shift = memory->scale ? (unsigned)__builtin_ctz(memory->scale) : 0,
        .displacement = (int32_t)memory->disp.value,
    };
}

static void write_entries_of_gather(struct writer *writer, const struct instruction *instruction,
                                    const ZydisDecodedOperand *operand)
{
    enum { VECTOR_REGISTERS = 32 };
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    uint8_t *indexes = writer->engine->gather_indexes;
    struct x86_address address = address_of(&operand->mem);
    size_t index_size = decoded->opcode & 1 ? 8 : 4;

    x86_store_vector(writer->code, indexes,
                     (operand->mem.index - ZYDIS_REGISTER_XMM0) % VECTOR_REGISTERS,
                     decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX);
    address.index = writer->loans.log_address;
    for (size_t lane = 0; lane < cost_gather_count(decoded, operand->size); lane++) {
        (index_size == 8 ? x86_load : x86_load_signed_dword)(writer->code, address.index,
                                                             indexes + lane * index_size);
        write_entry(writer, &address);
    }
}

static bool is_worth_logging(const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;

    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->segment == ZYDIS_REGISTER_FS ||
        memory->segment == ZYDIS_REGISTER_GS)
        return false;
    return memory->type == ZYDIS_MEMOP_TYPE_VSIB ||
           (memory->type == ZYDIS_MEMOP_TYPE_MEM &&
            (is_general(memory->index) ||
             (is_general(memory->base) && memory->base != ZYDIS_REGISTER_RSP)));
}

void write_log_of_accesses(struct writer *writer, const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (writer->is_waiting || decoded->address_width != 64 ||
        instruction->registers == ALL_REGISTERS || cost_only_names_an_address(decoded))
        return;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (!is_worth_logging(operand))
            continue;
        struct x86_address address = address_of(&operand->mem);
        borrow_registers(writer);
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            write_entries_of_gather(writer, instruction, operand);
        else
            write_entry(writer, &address);
    }
}

/* Fewer than 256 repetitions are not worth the way to the dispatcher, and are taken to hit. That
 * goes on at the mark behind the request, and knows of no path that is not counted. */
void write_log_of_repeat(struct writer *writer)
{
    write_count(writer, writer->pc);
    writer_borrow(writer, RCX);
    x86_load_signed_dword(writer->code, RCX, (const uint8_t *)&writer->engine->registers[RCX] + 1);
    uint32_t is_short = x86_skip_if_rcx_is_zero(writer->code);
    struct writer when_long = *writer;
    writer_give_back(&when_long, ALL_REGISTERS);
    write_request(writer->engine, writer_state(&when_long), REQUEST_SIMULATE_REPEAT);
    x86_land(writer->code, is_short);
    writer_mark(writer);
}
