#include "preload/engine/x86_64/translate.h"

#include <sys/param.h>

#include "preload/engine/dbi.h"
#include "preload/engine/gate.h"
#include "preload/engine/x86_64/checks.h"
#include "preload/engine/x86_64/early_guard.h"
#include "preload/engine/x86_64/emitter.h"

enum { LOOP_COPIES_MAX = 16, CONDITION_MASK = 0x0f, NEGATED = 1 };

/* Recording a path takes as long as some thousands of entries, and is kept out of the times. An
 * interpreter that is recorded sooner still has the paths of its start-up. */
enum { HOT_ENTRIES = 20000, HOT_LOOP_ENTRIES = 500 };

/* A side exit becomes hot before the fragment that it leads to, which then seldom needs to. */
enum { HOT_SIDE_EXITS = HOT_ENTRIES - 100 };

/* Side exits are written behind the main path, to keep that dense. */
struct side_exits {
    size_t count;
    struct side_exit {
        uint32_t jump;
        struct emitter emitter; /* as it was at the branch */
    } items[TRACE_STEPS_MAX];
};

bool translate_has_room(const struct engine *engine)
{
    struct observer *observer = engine->windows.observer;

    return cache_has_room(&engine->cache) &&
           (!observer || code_has_room(observer_code(observer), TRACE_STEPS_MAX)) &&
           counters_have_room(&engine->counters, 5 * TRACE_STEPS_MAX);
}

static void add_side_exit(struct side_exits *exits, uint32_t jump, const struct emitter *emitter)
{
    exits->items[exits->count++] = (struct side_exit){ jump, *emitter };
}

/* Returns whether control can reach the end of what was written. A conditional jump that the trace
 * follows is turned around, so that staying on the trace falls through. */
static bool emit_step(struct emitter *emitter, const struct instruction *instruction,
                      struct side_exits *exits)
{
    enum flow flow = instruction->flow;

    emitter_begin(emitter, instruction);
    if (instruction->guarded_return.distance)
        add_side_exit(exits, emit_early_guard(emitter, instruction), emitter);
    emitter_add_operations(emitter);
    if (emitter->observed)
        emitter_observe(emitter);
    if (flow == FLOW_NEXT || flow == FLOW_FAULT) {
        emit_copy(emitter, instruction);
    } else if (flow == FLOW_REPEAT) {
        emit_repeat(emitter, instruction);
    } else if (flow == FLOW_JUMP_IF) {
        uint8_t condition = instruction->form.opcode & CONDITION_MASK;

        add_side_exit(
            exits, x86_jump_if(emitter->code, condition ^ (instruction->is_followed ? NEGATED : 0)),
            emitter);
    } else if (instruction->is_followed) {
        if (flow != FLOW_JUMP && flow != FLOW_CALL && !instruction->is_guarded_early)
            add_side_exit(exits, emit_guard(emitter, instruction), emitter);
        emit_followed(emitter, instruction);
    } else {
        emit_last(emitter, instruction);
        return false;
    }
    if (instruction->is_followed)
        emitter->saved_slots += flow == FLOW_JUMP_IF || flow == FLOW_JUMP ? SLOTS_OF_TAKEN_BRANCH
                                                                          : SLOTS_OF_CALL_OR_RETURN;
    return true;
}

static void emit_exit_of_branch(struct emitter *emitter, uint32_t jump, uintptr_t target)
{
    if (emitter->makes_side_traces && cache_has_room_for_side_trace(&emitter->engine->cache))
        emit_exit_to_side_trace(emitter, jump, target, HOT_SIDE_EXITS);
    else
        emit_side_exit(emitter, jump, target);
}

static void emit_side_exits(struct side_exits *exits)
{
    for (struct side_exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        struct emitter *emitter = &exit->emitter;
        const struct instruction *branch = emitter->ahead;

        if (branch->guarded_return.distance) {
            emit_side_exit(emitter, exit->jump, branch->pc);
            continue;
        }
        if (branch->flow == FLOW_JUMP_IF) {
            emit_exit_of_branch(emitter, exit->jump,
                                branch->is_followed ? branch->next_pc : branch->target);
            continue;
        }
        assembler_link(emitter->code, exit->jump, emitter->code->offset);
        emitter_record_state(emitter);
        emit_last(emitter, branch);
    }
}

static bool leads_back_to_start(const struct trace *trace)
{
    const struct instruction *last = &trace->instructions[trace->length - 1];
    bool ends_trace = !last->is_followed && last->flow != FLOW_NEXT && last->flow != FLOW_JUMP_IF;

    return !ends_trace && trace_next_pc(last) == trace->instructions[0].pc;
}

/* A loop's entry is at `loop_offset`; 0 for another trace. */
static void emit_trace(struct emitter *emitter, const struct trace *trace, uint32_t loop_offset)
{
    size_t copies = loop_offset ? MIN(howmany(UNROLLED_LENGTH, trace->length), LOOP_COPIES_MAX) : 1;
    uintptr_t next_pc = trace_next_pc(&trace->instructions[trace->length - 1]);
    struct side_exits exits;
    bool goes_on = true;

    exits.count = 0;
    emitter->ahead_end = trace->instructions + trace->length;
    if (emitter->entered_call != NO_SITE)
        x86_store_dword(emitter->code, &emitter->engine->entered_call, emitter->entered_call);
    for (size_t step = 0; step < copies * trace->length; step++)
        goes_on = emit_step(emitter, &trace->instructions[step % trace->length], &exits);
    if (loop_offset) {
        emitter_add_overhead(emitter, SLOTS_OF_TAKEN_BRANCH);
        emit_count(emitter, next_pc);
        assembler_link(emitter->code, x86_jump(emitter->code), loop_offset);
    } else if (goes_on) {
        emit_exit(emitter, next_pc);
    }
    emit_side_exits(&exits);
}

/* A loop goes back to `turn_offset`, or if that is 0 to the entry. */
static void emit_fragment(struct emitter *emitter, struct fragment *fragment,
                          const struct trace *trace, uint32_t turn_offset)
{
    emit_entry(emitter, fragment);
    if (fragment->is_loop && !turn_offset)
        turn_offset = fragment->offset;
    emit_trace(emitter, trace, turn_offset);
}

static void emit_generated(struct emitter *emitter, struct fragment *fragment,
                           const struct trace *trace, const struct trace_bytes *copy)
{
    struct assembler *code = emitter->code;
    uint32_t when_changed = emit_request_before_entry(emitter, REQUEST_CHANGED,
                                                      REGISTER_BIT(RAX) | REGISTER_BIT(RCX), 0);
    uint32_t entry = code->offset;
    bool compares_each_turn = fragment->is_loop && loop_may_change(trace, &emitter->module);

    emitter_record_state(emitter);
    emit_comparison(emitter, copy, when_changed);
    /* What an entry into a loop costs is not the cost of each turn. */
    if (fragment->is_loop && !compares_each_turn) {
        emitter->path.has_grown = true;
        emit_count(emitter, emitter->pc);
    }
    /* What follows can be entered from its own end, or from the dispatcher. */
    bool starts_afresh =
        fragment->is_loop || emitter->log_cursor || trace->instructions[0].flow == FLOW_SYSCALL;
    emitter_release(emitter, starts_afresh ? ALL_REGISTERS : trace->instructions[0].form.registers);
    if (starts_afresh)
        emitter->scratch.saved = 0;
    uint32_t jump = starts_afresh ? x86_jump(code) : 0;
    emit_fragment(emitter, fragment, trace, compares_each_turn ? entry : 0);
    if (starts_afresh)
        assembler_link(code, jump, fragment->offset);
    fragment->offset = entry;
}

static void emit_gate(struct emitter *emitter)
{
    x86_store_byte(emitter->code, &emitter->engine->state, STATE_RUNTIME);
    x86_jump_through(emitter->code, cache_literal(&emitter->engine->cache, (uintptr_t)gate_call));
}

static struct emitter start_emitting(struct engine *engine, const struct trace *trace,
                                     enum mode mode, const struct module *module)
{
    bool counts = mode_counts(mode) && module->kind != MODULE_RUNTIME;
    struct emitter emitter = {
        .engine = engine,
        .code = &engine->cache.code,
        .mode = mode,
        .counts = counts,
        .exit_request = REQUEST_LINK,
        .module = *module,
        .scratch = { .far_base = NO_REGISTER,
                     .log_cursor = NO_REGISTER,
                     .log_address = NO_REGISTER },
    };

    if (counts && trace->instructions[0].flow != FLOW_SYSCALL) {
        if (mode == MODE_OBSERVED) {
            emitter.log_cursor = &engine->windows.cursor;
            emitter.observed = observer_code(engine->windows.observer);
        } else if (engine->log) {
            emitter.log_cursor = &engine->log_cursor;
        }
    }
    emitter_prepare(&emitter, trace->instructions);
    emitter_record_state(&emitter);
    return emitter;
}

static bool ends_at_own_start(const struct trace *trace)
{
    const struct instruction *last = &trace->instructions[trace->length - 1];

    return last->flow == FLOW_JUMP_IF && last->target == trace->instructions[0].pc;
}

/* A window's code runs too briefly to be worth a hot trace, and generated code may change while one
 * is recorded. But a loop of one trace is unrolled. */
static bool closes_own_loop(struct trace *trace)
{
    struct instruction *last = &trace->instructions[trace->length - 1];

    last->is_followed = ends_at_own_start(trace);
    return last->is_followed;
}

static site_id site_of_entered_call(struct engine *engine, uintptr_t pc,
                                    const struct module *module)
{
    const struct site site = sites_waiting_call(module, pc);

    rows_lock(engine->counters.rows);
    site_id id = rows_site_id(engine->counters.rows, &site, true);
    rows_unlock(engine->counters.rows);
    return id;
}

struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode, enum mode callers,
                           const struct module *module)
{
    /* The program can get hold of a thunk through a raw system call, and call it. */
    uintptr_t handler = (uintptr_t)dbi_unwrap_handler((sighandler_t)pc);
    struct trace *trace = &engine->trace;
    bool is_generated = module->kind == MODULE_GENERATED;
    struct trace_bytes copy;

    if (is_generated)
        trace_read_generated(trace, pc, module, &copy);
    else
        trace_read(trace, pc, module);
    if (trace->length == 0)
        return NULL;
    struct fragment *fragment = cache_add(&engine->cache, pc, mode);
    struct emitter emitter = start_emitting(engine, trace, mode, module);
    fragment->is_cold = !mode_is_in_window(mode) && module->kind != MODULE_RUNTIME &&
                        !is_generated && trace->instructions[0].flow != FLOW_SYSCALL;
    if (emitter.observed || is_generated)
        fragment->is_loop = closes_own_loop(trace);
    fragment->code_site = emitter.path.code_site;
    if (fragment->is_cold)
        fragment->countdown = counters_add_countdown(
            &engine->counters, ends_at_own_start(trace) ? HOT_LOOP_ENTRIES : HOT_ENTRIES);
    if (module->kind == MODULE_WAITING && mode_counts(callers))
        fragment->entered_call = site_of_entered_call(engine, pc, module);
    emitter.entered_call = fragment->entered_call;
    if (pc == (uintptr_t)gate_call)
        emit_gate(&emitter);
    else if (handler != pc)
        emit_exit(&emitter, handler);
    else if (is_generated)
        emit_generated(&emitter, fragment, trace, &copy);
    else
        emit_fragment(&emitter, fragment, trace, 0);
    return fragment;
}

uint32_t translate_for_recording(struct engine *engine, const struct trace *block,
                                 const struct module *module)
{
    uint32_t offset = engine->cache.code.offset;
    const struct fragment *head = engine->recording.head;
    struct emitter emitter = start_emitting(engine, block, head->mode, module);

    if (block->instructions[0].pc == head->pc)
        emitter.entered_call = head->entered_call;
    emitter.exit_request = REQUEST_RECORD;
    emit_trace(&emitter, block, 0);
    return offset;
}

/* A branch through a slot of the linker's has only one target. */
static bool starts_with_dispatch(const struct trace *path)
{
    enum { DISPATCH_LENGTH_MAX = 24 };

    for (size_t i = 0; i < MIN(path->length, DISPATCH_LENGTH_MAX); i++) {
        const struct instruction *instruction = &path->instructions[i];

        if ((instruction->flow == FLOW_JUMP_INDIRECT || instruction->flow == FLOW_CALL_INDIRECT) &&
            !instruction->form.is_relative)
            return true;
    }
    return false;
}

static void translate_side_trace(struct engine *engine, const struct fragment *fragment,
                                 struct trace *path, const struct module *module)
{
    struct assembler *code = &engine->cache.code;
    const struct side_trace *side_trace = &engine->cache.side_traces[fragment->side_trace - 1];

    x86_align(code, LOOP_ALIGNMENT);
    assembler_link(code, side_trace->jump, code->offset);
    struct emitter emitter = start_emitting(engine, path, fragment->mode, module);
    emitter.path.earlier = emitter.path.price = side_trace->price;
    emitter.path.earlier_operations = side_trace->operations;
    emitter.scratch.reserved = side_trace->spilled;
    emitter_record_state(&emitter);
    early_guards_place(path);
    emit_trace(&emitter, path, 0);
}

void translate_again(struct engine *engine, struct fragment *fragment, struct trace *path,
                     const struct module *module)
{
    if (fragment->side_trace) {
        translate_side_trace(engine, fragment, path, module);
        return;
    }
    struct assembler old_entry = engine->cache.code;
    struct emitter emitter = start_emitting(engine, path, fragment->mode, module);

    emitter.entered_call = fragment->entered_call;
    old_entry.offset = fragment->offset;
    fragment->is_cold = false;
    fragment->is_loop = leads_back_to_start(path);
    fragment->is_interpreter = starts_with_dispatch(path);
    emitter.makes_side_traces = emitter.counts && !emitter.log_cursor;
    early_guards_place(path);
    /* An indirect branch then falls from its check into the code. */
    if (fragment->in_branch_table[fragment->mode] && !fragment->is_loop && !emitter.log_cursor)
        emit_target_check(engine, fragment->pc, fragment->mode, fragment->code_site);
    emit_fragment(&emitter, fragment, path, 0);
    assembler_link(&old_entry, x86_jump(&old_entry), fragment->offset);
    cache_move_links(&engine->cache, fragment);
}
