/* What comes before a fragment's first instruction: the checks that send it to the dispatcher. */
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/emitter.h"

uint32_t emit_request_before_entry(const struct emitter *at_entry, enum dispatch_request request,
                                   uint16_t spilled, uint32_t subject)
{
    struct emitter emitter = *at_entry;
    uint32_t offset = emitter.code->offset;

    emitter.scratch.reserved = spilled;
    emitter_record_state(&emitter);
    emitter_release(&emitter, ALL_REGISTERS);
    struct state_map map = emitter_state(&emitter);
    map.subject = subject;
    emit_request(emitter.engine, map, request);
    return offset;
}

static void emit_countdown(struct emitter *emitter, const struct fragment *fragment,
                           uint32_t when_hot, bool changes_flags)
{
    struct assembler *code = emitter->code;
    uint64_t *countdown = &emitter->engine->counters.values[fragment->countdown];

    emitter_add_overhead(emitter, SLOTS_OF_COUNTDOWN);
    if (changes_flags) {
        x86_decrement_changing_flags(code, countdown);
        x86_jump_back_if_negative(code, when_hot);
        return;
    }
    emitter_reserve(emitter, RCX);
    x86_load(code, RCX, countdown);
    x86_jump_back_if_rcx_is_zero(code, when_hot);
    x86_add_constant(code, RCX, RCX, -1);
    x86_store(code, countdown, RCX);
}

void emit_entry(struct emitter *emitter, struct fragment *fragment)
{
    struct assembler *code = emitter->code;
    bool changes_flags =
        fragment->is_cold && !emitter->log_cursor && emitter_may_change_flags(emitter);
    uint32_t when_hot = 0, when_log_is_full = 0;

    if (fragment->is_cold)
        when_hot = emit_request_before_entry(
            emitter, REQUEST_START_RECORDING, changes_flags ? 0 : REGISTER_BIT(RCX),
            (uint32_t)(fragment - emitter->engine->cache.fragments));
    if (emitter->log_cursor)
        when_log_is_full =
            emit_request_before_entry(emitter, REQUEST_SIMULATE, REGISTER_BIT(RCX), 0);
    if (fragment->is_loop)
        x86_align(code, LOOP_ALIGNMENT);
    fragment->offset = code->offset;
    emitter_record_state(emitter);
    if (when_log_is_full) {
        emitter_reserve(emitter, RCX);
        x86_load_byte(code, RCX, log_room_byte(emitter->log_cursor));
        x86_jump_back_if_rcx_is_zero(code, when_log_is_full);
    }
    if (when_hot)
        emit_countdown(emitter, fragment, when_hot, changes_flags);
}
