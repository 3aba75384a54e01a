/* Writes the code that counts a path through a fragment. */
#include "preload/engine/x86_64/emitter.h"

/* A path that has cost only overhead is not worth a counter. */
bool emitter_has_cost(struct emitter *emitter)
{
    return emitter_state(emitter).pending != NO_CHARGE || emitter->path.operations.present ||
           emitter->path.earlier_operations != NO_TALLY;
}

/* Those that `inc` and `dec` change. Generated code could be rewritten to read them. */
bool emitter_may_change_flags(const struct emitter *emitter)
{
    return emitter->module.kind != MODULE_GENERATED &&
           flags_are_dead_at(STATUS_FLAGS & ~ZYDIS_CPUFLAG_CF, emitter->pc, emitter->module.start,
                             emitter->module.end);
}

static uint64_t *emit_new_counter(struct emitter *emitter)
{
    struct counters *counters = &emitter->engine->counters;

    emitter_add_overhead(emitter, SLOTS_OF_COUNT);
    emitter_settle_path(emitter);
    uint32_t counter =
        counters_add(counters, emitter->path.earlier, emitter->path.earlier_operations);
    if (counters->has_dirty_flags)
        x86_store_byte(emitter->code, &counters->dirty_flags[counter / COUNTERS_PER_DIRTY_FLAG], 1);
    return &counters->values[counter];
}

void emit_count_through_rcx(struct emitter *emitter)
{
    uint64_t *value = emit_new_counter(emitter);

    x86_load(emitter->code, RCX, value);
    x86_add_constant(emitter->code, RCX, RCX, 1);
    x86_store(emitter->code, value, RCX);
}

void emit_count(struct emitter *emitter, uintptr_t next_pc)
{
    emitter_move_to(emitter, next_pc);
    emit_marker(emitter);
    if (emitter_has_cost(emitter)) {
        if (emitter_may_change_flags(emitter)) {
            x86_increment_changing_flags(emitter->code, emit_new_counter(emitter));
        } else {
            emitter_reserve(emitter, RCX);
            emit_count_through_rcx(emitter);
        }
        emitter->path = (struct path_cost){ .code_site = emitter->path.code_site };
        emitter_record_state(emitter);
    }
    emitter_release(emitter, ALL_REGISTERS);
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
