/* Copies the program's instructions into the cache. They run as they are, so every instruction set
 * extension works; only an operand that is relative to RIP has to change. */
#include <string.h>

#include "preload/engine/x86_64/emitter.h"
#include "preload/engine/x86_64/modrm.h"

enum {
    MODRM_WITH_DISPLACEMENT = 0x80,
    REX_W = 0x48,
    REX_R = 0x04,
    PREFIX_ADDRESS_SIZE = 0x67,
    MOVE_TO_REGISTER = 0x8b,
    SIZE_OF_LOAD = 7, /* relative to RIP */
};

/* Copies the instruction, and returns where it can be edited. */
static uint8_t *copy_bytes(struct assembler *code, const struct instruction *instruction)
{
    uint8_t *copy = code->writable + code->offset;

    x86_bytes(code, (const void *)instruction->pc, instruction->form.length);
    return copy;
}

/* Turns the copy's RIP-relative operand into [base + displacement], of the same length. */
static void rebase(uint8_t *copy, const struct form *form, enum reg base, int32_t displacement)
{
    uint8_t *modrm = &copy[form->modrm_offset];

    *modrm = (uint8_t)(MODRM_WITH_DISPLACEMENT | (*modrm & MODRM_REGISTER_FIELD) | base);
    memcpy(modrm + 1, &displacement, sizeof(displacement));
    /* RIP ignores the bit that extends the base register; `base` does not. */
    copy[form->extension_offset] |= form->extension_bits_to_set;
    copy[form->extension_offset] &= (uint8_t)~form->extension_bits_to_clear;
}

/* The operand is out of the cache's reach, so a scratch register holds an address near it. */
static void emit_far_copy(struct emitter *emitter, const struct instruction *instruction,
                          uintptr_t address)
{
    enum { WITHOUT_EXTENSION_BIT = 0xff };
    struct scratch_registers *scratch = &emitter->scratch;

    if (scratch->far_base == NO_REGISTER || !x86_is_within_reach(address, scratch->far_address)) {
        if (scratch->far_base == NO_REGISTER)
            scratch->far_base = emitter_reserve_any(emitter, WITHOUT_EXTENSION_BIT);
        scratch->far_address = address;
        emitter_add_overhead(emitter, SLOTS_OF_FAR_ADDRESS);
        x86_set(emitter->code, scratch->far_base, address);
    }
    rebase(copy_bytes(emitter->code, instruction), &instruction->form, scratch->far_base,
           (int32_t)(address - scratch->far_address));
}

void emit_copy(struct emitter *emitter, const struct instruction *instruction)
{
    const struct form *form = &instruction->form;
    uintptr_t address = instruction_relative_address(instruction);

    if (emitter->log_cursor)
        emit_log_of_accesses(emitter, instruction);
    uintptr_t end_of_copy = (uintptr_t)x86_here(emitter->code) + form->length;
    if (!address) {
        copy_bytes(emitter->code, instruction);
    } else if (x86_is_within_reach(address, end_of_copy)) {
        int32_t displacement = (int32_t)(address - end_of_copy);

        memcpy(copy_bytes(emitter->code, instruction) + form->modrm_offset + 1, &displacement,
               sizeof(displacement));
    } else if (form->role == ROLE_WIDE_LEA) {
        x86_set(emitter->code, (enum reg)__builtin_ctz(form->registers), address);
    } else {
        emit_far_copy(emitter, instruction, address);
    }
    emitter_charge(emitter, instruction);
}

static void record_as_repeating(struct emitter *emitter, unsigned spilled)
{
    struct state_map map = emitter_state(emitter);

    map.repeating = true;
    map.spilled = (uint16_t)spilled;
    cache_add_state_map(&emitter->engine->cache, map);
}

/* It gets a counter of its own, which rises by as much as RCX falls. */
void emit_repeat(struct emitter *emitter, const struct instruction *instruction)
{
    struct engine *engine = emitter->engine;
    struct counters *counters = &engine->counters;
    struct assembler *code = emitter->code;
    struct cost each = { 0 };
    struct operation_counts operations = { 0 };
    struct decoded_instruction decoded = { 0 };

    if (!emitter->counts) {
        emit_copy(emitter, instruction);
        return;
    }
    if (emitter->log_cursor)
        emit_log_of_repeat(emitter);
    emitter_release(emitter, ALL_REGISTERS);
    emitter->scratch.saved = 0;
    form_add_cost(&instruction->form, &each);
    instruction_decode(instruction, &decoded);
    operation_counts_add(&operations, CLASS_STRING_BYTE, decoded.decoded.operand_width / 8);
    uint32_t counter = counters_add(
        counters, counters_add_charge(counters, NO_CHARGE, emitter->path.code_site, &each, 0),
        counters_add_tallies(counters, NO_TALLY, emitter->path.code_site, &operations));

    x86_store(code, &engine->repeat_start, RCX);
    x86_store_dword(code, &engine->repeat_counter, counter);
    record_as_repeating(emitter, 0);
    copy_bytes(code, instruction);

    emitter->pc = instruction->next_pc;
    record_as_repeating(emitter, 0);
    emit_spill(engine, BRANCH_REGISTERS);
    record_as_repeating(emitter, BRANCH_REGISTERS);
    x86_not(code, RCX); /* -RCX - 1 */
    x86_load(code, R11, &engine->repeat_start);
    x86_add(code, R11, R11, RCX, 1);
    x86_load(code, RCX, &counters->values[counter]);
    x86_add(code, R11, R11, RCX, 0);
    x86_store_byte(code, &counters->dirty_flags[counter / COUNTERS_PER_DIRTY_FLAG], 1);
    x86_store(code, &counters->values[counter], R11);

    emitter->scratch.reserved = BRANCH_REGISTERS;
    emitter_record_state(emitter);
    emitter_release(emitter, BRANCH_REGISTERS);
}

static void emit_prefix_if(struct assembler *code, bool wanted, uint8_t prefix)
{
    if (wanted)
        x86_bytes(code, &prefix, 1);
}

/* A `mov` takes the branch's operand as it is encoded. */
void emit_load_of_target(struct emitter *emitter, const struct instruction *branch, enum reg to)
{
    const struct form *form = &branch->form;
    const uint8_t *operand = (const uint8_t *)branch->pc + form->modrm_offset;
    uintptr_t address = instruction_relative_address(branch);
    struct assembler *code = emitter->code;

    if (branch->flow == FLOW_RETURN) {
        x86_load_through(code, to, RSP);
        return;
    }
    if (address && !form->segment_prefix &&
        x86_is_within_reach(address, (uintptr_t)x86_here(code) + SIZE_OF_LOAD)) {
        x86_load(code, to, (const void *)address);
        return;
    }
    if (address)
        x86_set(code, to, address);
    emit_prefix_if(code, form->segment_prefix, form->segment_prefix);
    emit_prefix_if(code, form->has_short_address, PREFIX_ADDRESS_SIZE);
    if (address) {
        x86_load_through(code, to, to);
        return;
    }
    const uint8_t start[] = {
        (uint8_t)(REX_W | (to >= R8 ? REX_R : 0) | form->index_and_base_extensions),
        MOVE_TO_REGISTER, (uint8_t)((*operand & ~MODRM_REGISTER_FIELD) | to % R8 << 3)
    };
    x86_bytes(code, start, sizeof(start));
    x86_bytes(code, operand + 1, branch->next_pc - (uintptr_t)(operand + 1));
}
