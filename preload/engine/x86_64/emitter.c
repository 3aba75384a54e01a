#include "preload/engine/x86_64/emitter.h"
#include "preload/engine/x86_64/code_reader.h"

#include <sys/param.h>

enum { LOOKAHEAD = 64 };

static charge_id price_of(struct emitter *emitter)
{
    struct path_cost *path = &emitter->path;

    if (path->has_grown)
        path->price = counters_add_charge(&emitter->engine->counters, path->earlier,
                                          path->code_site, &path->cost, path->overhead_slots);
    path->has_grown = false;
    return path->price;
}

void emitter_settle_path(struct emitter *emitter)
{
    struct path_cost *path = &emitter->path;

    path->has_grown = true;
    charge_id price = price_of(emitter);
    tally_id operations = counters_add_tallies(&emitter->engine->counters, path->earlier_operations,
                                               path->code_site, &path->operations);
    *path = (struct path_cost){ .earlier = price,
                                .code_site = path->code_site,
                                .price = price,
                                .earlier_operations = operations };
}

struct state_map emitter_state(struct emitter *emitter)
{
    return (struct state_map){ .pc = emitter->pc,
                               .mode = emitter->mode,
                               .code_site = emitter->path.code_site,
                               .spilled = emitter->scratch.reserved,
                               .is_slowed = emitter->observed != NULL,
                               .pending = price_of(emitter) };
}

void emitter_record_state(struct emitter *emitter)
{
    emitter->is_in_run_of_copies = false;
    cache_add_state_map(&emitter->engine->cache, emitter_state(emitter));
}

void emitter_move_to(struct emitter *emitter, uintptr_t pc)
{
    emitter->pc = pc;
    emitter_record_state(emitter);
}

static struct known_site find_site(const struct emitter *emitter, uintptr_t pc)
{
    struct row_table *rows = emitter->engine->counters.rows;
    struct known_site known = { .range = mode_counts(emitter->mode)
                                             ? sites_find(&emitter->module, pc)
                                             : sites_waiting_in(&emitter->module) };

    rows_lock(rows);
    known.id = rows_site_id(rows, &known.range.site, known.range.is_waiting);
    rows_unlock(rows);
    return known;
}

/* Generated code can get its name at any time, so its sites are looked up afresh. */
static struct known_site recall_or_find_site(const struct emitter *emitter, uintptr_t pc)
{
    enum { CODE_BYTES_PER_ENTRY = 256 };
    struct known_site *recent =
        &emitter->engine->recent_sites[pc / CODE_BYTES_PER_ENTRY % RECENT_SITES];

    if (!mode_counts(emitter->mode) || emitter->module.kind == MODULE_GENERATED)
        return find_site(emitter, pc);
    if (pc < recent->range.start || pc >= recent->range.end)
        *recent = find_site(emitter, pc);
    return *recent;
}

static void enter_site(struct emitter *emitter, uintptr_t pc)
{
    struct known_site known = recall_or_find_site(emitter, pc);
    site_id code_site = known.id;

    emitter->is_waiting = known.range.is_waiting;
    emitter->site_range = known.range;
    emitter->is_in_run_of_copies = false;
    if (code_site == emitter->path.code_site)
        return;
    emitter_settle_path(emitter);
    emitter->path.code_site = code_site;
}

/* Whether it will become one instruction of the cache, with nothing before it. */
static bool is_translated_alone(const struct emitter *emitter,
                                const struct instruction *instruction)
{
    const struct form *form = &instruction->form;

    if (emitter->log_cursor || instruction->guarded_return.distance ||
        (form->registers & emitter->scratch.reserved))
        return false;
    if (instruction->flow == FLOW_JUMP_IF)
        return true;
    return instruction->flow == FLOW_NEXT && form->is_kept &&
           (!form->is_relative ||
            x86_is_within_reach(instruction_relative_address(instruction),
                                (uintptr_t)x86_here(emitter->code) + form->length));
}

void emitter_prepare(struct emitter *emitter, const struct instruction *instruction)
{
    uintptr_t pc = instruction->pc;

    if (pc < emitter->module.start || pc >= emitter->module.end)
        modules_find(pc, &emitter->module);
    if (emitter->module.kind != MODULE_RUNTIME &&
        (pc < emitter->site_range.start || pc >= emitter->site_range.end))
        enter_site(emitter, pc);
    emitter->ahead = instruction;
    emitter->pc = pc;
}

void emitter_begin(struct emitter *emitter, const struct instruction *instruction)
{
    emitter_prepare(emitter, instruction);
    if (!is_translated_alone(emitter, instruction)) {
        emitter_record_state(emitter);
        emitter_release(emitter, instruction->form.registers);
    } else if (!emitter->is_in_run_of_copies) {
        struct state_map map = emitter_state(emitter);

        map.copies = emitter->counts && !emitter->is_waiting ? CHARGED_COPIES : FREE_COPIES;
        cache_add_state_map(&emitter->engine->cache, map);
        emitter->is_in_run_of_copies = true;
    }
    /* Its copy has another length. */
    if (instruction->flow == FLOW_JUMP_IF)
        emitter->is_in_run_of_copies = false;
    emitter->scratch.saved &= (uint16_t)~instruction->form.registers;
}

void emitter_add_operations(struct emitter *emitter)
{
    if (!emitter->counts || emitter->is_waiting)
        return;
    form_add_operations(&emitter->ahead->form, &emitter->path.operations);
    if (site_range_repeats_at(&emitter->site_range, emitter->pc))
        operation_counts_add(&emitter->path.operations, CLASS_ITERATION, 1);
}

void emitter_charge(struct emitter *emitter, const struct instruction *instruction)
{
    if (!emitter->counts || emitter->is_waiting || jumps_to_yield(instruction, &emitter->module))
        return;
    form_add_cost(&instruction->form, &emitter->path.cost);
    emitter->path.has_grown |= instruction->form.event_count != 0;
}

/* A state map may leave out the latest of it, so that not each one needs a charge of its own. */
void emitter_add_overhead(struct emitter *emitter, uint32_t slots)
{
    uint32_t made_up = MIN(slots, emitter->saved_slots);

    emitter->saved_slots -= made_up;
    if (emitter->counts && !emitter->is_waiting && !emitter->observed)
        emitter->path.overhead_slots += slots - made_up;
}

void emitter_reserve(struct emitter *emitter, enum reg reg)
{
    struct scratch_registers *scratch = &emitter->scratch;

    if (scratch->reserved & REGISTER_BIT(reg))
        return;
    if (!(scratch->saved & REGISTER_BIT(reg)))
        emit_spill(emitter->engine, REGISTER_BIT(reg));
    scratch->reserved |= REGISTER_BIT(reg);
    /* The current instruction may be about to change it. */
    scratch->saved |= REGISTER_BIT(reg) & ~(emitter->ahead ? emitter->ahead->form.registers : 0U);
    emitter_add_overhead(emitter, SLOTS_OF_SPILL);
    emitter_record_state(emitter);
}

enum reg emitter_reserve_any(struct emitter *emitter, unsigned registers)
{
    unsigned free =
        registers & ~(REGISTER_BIT(RCX) | REGISTER_BIT(RSP) | emitter->scratch.reserved);

    for (size_t i = 0; i < LOOKAHEAD && emitter->ahead + i < emitter->ahead_end; i++) {
        if (!(free & ~emitter->ahead[i].form.registers))
            break;
        free &= ~emitter->ahead[i].form.registers;
    }
    /* One whose slot has its value already needs no spill. */
    if (free & emitter->scratch.saved)
        free &= emitter->scratch.saved;
    /* An indirect branch at an exit would spill this one anyway. */
    enum reg reg = free & REGISTER_BIT(R11) ? R11 : (enum reg)__builtin_ctz(free);
    emitter_reserve(emitter, reg);
    return reg;
}

enum reg emitter_reserve_for_constant(struct emitter *emitter)
{
    const struct scratch_registers *scratch = &emitter->scratch;
    unsigned idle = scratch->reserved & ~(REGISTER_BIT(RCX) | REGISTER_BIT(scratch->far_base) |
                                          REGISTER_BIT(scratch->log_cursor));

    return idle ? (enum reg)__builtin_ctz(idle) : emitter_reserve_any(emitter, ALL_REGISTERS);
}

void emitter_release(struct emitter *emitter, unsigned registers)
{
    struct scratch_registers *scratch = &emitter->scratch;

    registers &= scratch->reserved;
    if (!registers)
        return;
    if (registers & REGISTER_BIT(scratch->log_cursor)) {
        x86_add_constant(emitter->code, scratch->log_cursor, scratch->log_cursor,
                         scratch->logged_bytes);
        x86_store(emitter->code, emitter->log_cursor, scratch->log_cursor);
        scratch->log_cursor = NO_REGISTER;
    }
    if (registers & REGISTER_BIT(scratch->log_address))
        scratch->log_address = NO_REGISTER;
    if (registers & REGISTER_BIT(scratch->far_base))
        scratch->far_base = NO_REGISTER;
    emit_restore(emitter->engine, registers);
    scratch->reserved &= (uint16_t)~registers;
    emitter_record_state(emitter);
}
