/* Writes the code that fills the log of accesses. An address that is the same on each call, on the
 * stack, in a global or in thread-local storage, is taken to hit L1 and is left out. */
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/emitter.h"

static void reserve_registers(struct emitter *emitter)
{
    struct scratch_registers *scratch = &emitter->scratch;

    if (scratch->log_address == NO_REGISTER)
        scratch->log_address = emitter_reserve_any(emitter, ALL_REGISTERS);
    if (scratch->log_cursor != NO_REGISTER)
        return;
    scratch->log_cursor = emitter_reserve_any(emitter, ALL_REGISTERS);
    scratch->logged_bytes = 0;
    x86_load(emitter->code, scratch->log_cursor, &emitter->engine->log_cursor);
}

static void emit_entry(struct emitter *emitter, const struct x86_address *address)
{
    struct scratch_registers *scratch = &emitter->scratch;

    x86_compute(emitter->code, scratch->log_address, address);
    x86_store_through(emitter->code, scratch->log_cursor, scratch->logged_bytes,
                      scratch->log_address);
    x86_store_word_through(emitter->code, scratch->log_cursor,
                           scratch->logged_bytes + LOG_SITE_OFFSET, emitter->path.code_site);
    scratch->logged_bytes += sizeof(uint64_t);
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

static void emit_entries_of_gather(struct emitter *emitter, const struct instruction *instruction,
                                   const ZydisDecodedOperand *operand)
{
    enum { VECTOR_REGISTERS = 32 };
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    uint8_t *indexes = emitter->engine->gather_indexes;
    struct x86_address address = address_of(&operand->mem);
    size_t index_size = decoded->opcode & 1 ? 8 : 4;

    x86_store_vector(emitter->code, indexes,
                     (operand->mem.index - ZYDIS_REGISTER_XMM0) % VECTOR_REGISTERS,
                     decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX);
    address.index = emitter->scratch.log_address;
    for (size_t lane = 0; lane < cost_gather_count(decoded, operand->size); lane++) {
        if (index_size == 8)
            x86_load(emitter->code, address.index, indexes + lane * index_size);
        else
            x86_load_signed_dword(emitter->code, address.index, indexes + lane * index_size);
        emit_entry(emitter, &address);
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

void emit_log_of_accesses(struct emitter *emitter, const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (emitter->is_waiting || decoded->address_width != 64 ||
        instruction->registers == ALL_REGISTERS || cost_only_names_an_address(decoded))
        return;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];

        if (!is_worth_logging(operand))
            continue;
        struct x86_address address = address_of(&operand->mem);
        reserve_registers(emitter);
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            emit_entries_of_gather(emitter, instruction, operand);
        else
            emit_entry(emitter, &address);
    }
}

/* Fewer than 256 repetitions are not worth the way to the dispatcher, and are taken to hit. That
 * goes on at the state map behind the request, and knows of no path that is not counted. */
void emit_log_of_repeat(struct emitter *emitter)
{
    emit_count(emitter, emitter->pc);
    emitter_reserve(emitter, RCX);
    x86_load_signed_dword(emitter->code, RCX,
                          (const uint8_t *)&emitter->engine->registers[RCX] + 1);
    uint32_t is_short = x86_skip_if_rcx_is_zero(emitter->code);
    struct emitter when_long = *emitter;
    emitter_release(&when_long, ALL_REGISTERS);
    emit_request(emitter->engine, emitter_state(&when_long), REQUEST_SIMULATE_REPEAT);
    x86_land(emitter->code, is_short);
    emitter_record_state(emitter);
}
