/* Writes the code that fills a log: that of the simulation, or that of a window. For the first, an
 * address that is the same on each call, on the stack, in a global or in thread-local storage, is
 * taken to hit L1 and is left out. */
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/describe.h"
#include "preload/engine/x86_64/emitter.h"

static void reserve_cursor(struct emitter *emitter)
{
    struct scratch_registers *scratch = &emitter->scratch;

    if (scratch->log_cursor != NO_REGISTER)
        return;
    scratch->log_cursor = emitter_reserve_any(emitter, ALL_REGISTERS);
    scratch->logged_bytes = 0;
    x86_load(emitter->code, scratch->log_cursor, emitter->log_cursor);
}

static void reserve_registers(struct emitter *emitter)
{
    if (emitter->scratch.log_address == NO_REGISTER)
        emitter->scratch.log_address = emitter_reserve_any(emitter, ALL_REGISTERS);
    reserve_cursor(emitter);
}

static instruction_id current_id(const struct emitter *emitter)
{
    const struct code_path *path = &emitter->logged_path;

    return emitter->observed->steps[path->first_step + path->length - 1];
}

static void emit_log_entry(struct emitter *emitter, const struct x86_address *address)
{
    struct scratch_registers *scratch = &emitter->scratch;

    x86_compute(emitter->code, scratch->log_address, address);
    x86_store_through(emitter->code, scratch->log_cursor, scratch->logged_bytes,
                      scratch->log_address);
    x86_store_word_through(emitter->code, scratch->log_cursor,
                           scratch->logged_bytes + LOG_SITE_OFFSET,
                           emitter->observed ? current_id(emitter) : emitter->path.code_site);
    scratch->logged_bytes += sizeof(uint64_t);
}

static struct x86_address address_of(const ZydisDecodedOperandMem *memory)
{
    return (struct x86_address){
        .has_base = is_general_register(memory->base),
        .base = (enum reg)(memory->base - ZYDIS_REGISTER_RAX),
        .index =
            is_general_register(memory->index) ? memory->index - ZYDIS_REGISTER_RAX : NO_REGISTER,
        .scale_shift = memory->scale ? (unsigned)__builtin_ctz(memory->scale) : 0,
        .displacement = (int32_t)memory->disp.value,
    };
}

static void emit_entries_of_gather(struct emitter *emitter,
                                   const struct decoded_instruction *instruction,
                                   const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    uint8_t *indexes = emitter->engine->gather_indexes;
    struct x86_address address = address_of(&operand->mem);
    size_t index_size = decoded->opcode & 1 ? 8 : 4;

    x86_store_vector(emitter->code, indexes, vector_register_number(operand->mem.index),
                     decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX);
    address.index = emitter->scratch.log_address;
    for (size_t lane = 0; lane < cost_gather_count(decoded, operand->size); lane++) {
        if (index_size == 8)
            x86_load(emitter->code, address.index, indexes + lane * index_size);
        else
            x86_load_signed_dword(emitter->code, address.index, indexes + lane * index_size);
        emit_log_entry(emitter, &address);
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
            (is_general_register(memory->index) ||
             (is_general_register(memory->base) && memory->base != ZYDIS_REGISTER_RSP)));
}

static void emit_entries(struct emitter *emitter, const struct decoded_instruction *instruction,
                         const ZydisDecodedOperand *operand)
{
    struct x86_address address = address_of(&operand->mem);

    reserve_registers(emitter);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        emit_entries_of_gather(emitter, instruction, operand);
    else
        emit_log_entry(emitter, &address);
}

/* A load that faults here would have in the instruction too. */
static void emit_copy_of_operand(struct emitter *emitter, const ZydisDecodedInstruction *decoded,
                                 const ZydisDecodedOperand *operand, uint8_t *copy)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        struct x86_address address = address_of(&operand->mem);

        for (size_t done = 0; done < operand->size / 8; done += 8, address.displacement += 8) {
            x86_load_from(emitter->code, emitter->scratch.log_address, &address,
                          operand->size >= 64);
            x86_store(emitter->code, copy + done, emitter->scratch.log_address);
        }
    } else if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
        x86_store_xmm(emitter->code, copy, vector_register_number(operand->reg.value));
    } else {
        x86_store_vector(emitter->code, copy, vector_register_number(operand->reg.value),
                         decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX);
    }
}

static void emit_log_for_window(struct emitter *emitter,
                                const struct decoded_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const struct described_instruction *described =
        &emitter->observed->instructions[current_id(emitter)];
    struct windows *windows = &emitter->engine->windows;
    struct operand_copy *copy = &windows->operands[emitter->logged_path.length - 1];

    if (described->words)
        emit_entries(emitter, instruction, describe_logged_operand(instruction));
    if (described->is_masked)
        x86_store_mask(emitter->code, &copy->mask, decoded->avx.mask.reg - ZYDIS_REGISTER_K0);
    if (!windows->copies_operands)
        return;
    for (size_t i = 0, shown = 0; shown < described->shown_operands; i++) {
        if (describe_is_shown(instruction, &instruction->operands[i]))
            emit_copy_of_operand(emitter, decoded, &instruction->operands[i],
                                 copy->values[shown++]);
    }
}

static void emit_log_for_simulation(struct emitter *emitter,
                                    const struct decoded_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;

    if (emitter->is_waiting || decoded->address_width != 64 ||
        instruction->registers == ALL_REGISTERS || cost_only_names_an_address(decoded) ||
        describe_bypasses_caches(decoded))
        return;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        if (is_worth_logging(&instruction->operands[i]))
            emit_entries(emitter, instruction, &instruction->operands[i]);
    }
}

/* Most instructions have nothing for a window's log, and need no decoding. */
static bool may_be_logged(const struct emitter *emitter)
{
    if (!emitter->observed)
        return true;
    const struct described_instruction *described =
        &emitter->observed->instructions[current_id(emitter)];
    return described->words || described->is_masked ||
           (emitter->engine->windows.copies_operands && described->shown_operands);
}

void emit_log_of_accesses(struct emitter *emitter, const struct instruction *instruction)
{
    struct decoded_instruction decoded;

    if (!may_be_logged(emitter))
        return;
    instruction_decode(instruction, &decoded);
    if (decoded.flow == FLOW_UNSUPPORTED)
        return;
    if (emitter->observed)
        emit_log_for_window(emitter, &decoded);
    else
        emit_log_for_simulation(emitter, &decoded);
}

void emitter_observe(struct emitter *emitter)
{
    bool is_new;
    instruction_id id = code_instruction_at(emitter->observed, emitter->pc, &is_new);
    struct described_instruction *described = &emitter->observed->instructions[id];

    if (is_new) {
        struct decoded_instruction decoded;

        described->site = emitter->path.code_site;
        described->file_address = (uint32_t)(emitter->pc - emitter->site_range.bias);
        described->is_waiting = emitter->is_waiting;
        described->ends_iteration = site_range_repeats_at(&emitter->site_range, emitter->pc);
        instruction_decode(emitter->ahead, &decoded);
        if (decoded.flow != FLOW_UNSUPPORTED)
            describe_instruction(&decoded, described);
    }
    code_extend_path(emitter->observed, &emitter->logged_path, id);
}

void emit_marker(struct emitter *emitter)
{
    struct scratch_registers *scratch = &emitter->scratch;

    if (emitter->logged_path.length == 0)
        return;
    reserve_cursor(emitter);
    x86_store_constant_through(emitter->code, scratch->log_cursor, scratch->logged_bytes,
                               marker_of(code_add_path(emitter->observed, &emitter->logged_path)));
    scratch->logged_bytes += sizeof(uint64_t);
    emitter->logged_path = (struct code_path){ 0 };
}
