/* Branches, and the ways out of a fragment. Return addresses on the stack stay the program's own,
 * so exceptions, longjmp and backtraces work as they do natively. */
#include "preload/engine/x86_64/emitter.h"

static void emit_link(struct emitter *emitter, uint32_t jump, uintptr_t target)
{
    const struct state_map map = { .pc = target, .mode = emitter->mode, .subject = jump };
    struct cache *cache = &emitter->engine->cache;
    /* In another module, the mode may be another. */
    bool may_link = emitter->exit_request == REQUEST_LINK && target >= emitter->module.start &&
                    target < emitter->module.end;
    struct fragment *known = may_link ? cache_find(cache, target, emitter->mode) : NULL;

    if (known)
        cache_link(cache, jump, known);
    else
        emit_request(emitter->engine, map, emitter->exit_request);
}

void emit_exit(struct emitter *emitter, uintptr_t target)
{
    emitter_add_overhead(emitter, SLOTS_OF_TAKEN_BRANCH);
    emit_count(emitter, target);
    emit_link(emitter, x86_jump(emitter->code), target);
}

void emit_side_exit(struct emitter *emitter, uint32_t jump, uintptr_t target)
{
    assembler_link(emitter->code, jump, emitter->code->offset);
    if (emitter_has_cost(emitter) || emitter->scratch.reserved || emitter->observed)
        emit_exit(emitter, target);
    else
        emit_link(emitter, jump, target);
}

void emit_exit_to_side_trace(struct emitter *emitter, uint32_t jump, uintptr_t target,
                             uint64_t countdown)
{
    struct counters *counters = &emitter->engine->counters;

    emitter_settle_path(emitter);
    const struct side_trace side_trace = { .jump = jump,
                                           .price = emitter->path.earlier,
                                           .operations = emitter->path.earlier_operations,
                                           .spilled = emitter->scratch.reserved };
    struct fragment *fragment =
        cache_add_side_trace(&emitter->engine->cache, target, emitter->mode, side_trace);
    assembler_link(emitter->code, jump, emitter->code->offset);
    emit_count(emitter, target);
    uint32_t to_entry = x86_jump(emitter->code);
    fragment->countdown = counters_add_countdown(counters, countdown);
    emit_entry(emitter, fragment);
    assembler_link(emitter->code, to_entry, fragment->offset);
    emitter_release(emitter, ALL_REGISTERS);
    emit_link(emitter, x86_jump(emitter->code), target);
}

static void emit_stack_change(struct emitter *emitter, const struct instruction *branch)
{
    uintptr_t return_address = branch->next_pc;

    if (branch->flow == FLOW_RETURN)
        x86_add_constant(emitter->code, RSP, RSP, 8 + (uint16_t)instruction_immediate(branch));
    else if (branch->flow != FLOW_CALL && branch->flow != FLOW_CALL_INDIRECT)
        return;
    else if (return_address <= INT32_MAX)
        x86_push_constant(emitter->code, (int32_t)return_address);
    else
        x86_push_from(emitter->code, cache_literal(&emitter->engine->cache, return_address));
}

void emit_followed(struct emitter *emitter, const struct instruction *branch)
{
    emit_stack_change(emitter, branch);
    emitter_charge(emitter, branch);
}

/* No program passes flags through the loader's slot, whose resolver would change them. So they are
 * free, even if someone points the slot elsewhere, unless its present target reads them. */
static bool may_guard_by_comparison(const struct emitter *emitter, const struct instruction *branch)
{
    struct module callee;

    return branch->form.is_relative &&
           module_has_loaders_slot(&emitter->module, instruction_relative_address(branch)) &&
           modules_find(branch->target, &callee) == 0 &&
           flags_are_dead_at(STATUS_FLAGS, branch->target, callee.start, callee.end);
}

static uint32_t emit_guard_by_comparison(struct emitter *emitter, const struct instruction *branch)
{
    enum reg target = emitter_reserve_for_constant(emitter);

    emit_load_of_target(emitter, branch, target);
    emitter_add_overhead(emitter, SLOTS_OF_COMPARING_GUARD);
    x86_compare_at_changing_flags(emitter->code, target,
                                  cache_literal(&emitter->engine->cache, branch->target));
    return x86_jump_if(emitter->code, CONDITION_NOT_EQUAL);
}

/* This keeps the flags. */
static uint32_t emit_guard_by_subtraction(struct emitter *emitter, const struct instruction *branch)
{
    struct assembler *code = emitter->code;
    enum reg holder = (enum reg)branch->form.target_register;

    emitter_reserve(emitter, RCX);
    if (holder != NO_REGISTER && holder != RCX) {
        x86_set(code, RCX, 0 - branch->target);
        x86_add(code, RCX, RCX, holder, 0);
    } else if (branch->target <= INT32_MAX) {
        emit_load_of_target(emitter, branch, RCX);
        x86_add_constant(code, RCX, RCX, -(int32_t)branch->target);
    } else {
        enum reg expected = emitter_reserve_for_constant(emitter);

        emit_load_of_target(emitter, branch, RCX);
        x86_set(code, expected, 0 - branch->target);
        x86_add(code, RCX, RCX, expected, 0);
    }
    emitter_add_overhead(emitter, SLOTS_OF_GUARD);
    uint32_t matched = x86_skip_if_rcx_is_zero(code);
    uint32_t jump = x86_jump(code);
    x86_land(code, matched);
    return jump;
}

uint32_t emit_guard(struct emitter *emitter, const struct instruction *branch)
{
    if (may_guard_by_comparison(emitter, branch))
        return emit_guard_by_comparison(emitter, branch);
    return emit_guard_by_subtraction(emitter, branch);
}

uint32_t emit_early_guard(struct emitter *emitter, const struct instruction *instruction)
{
    const struct guarded_return *guarded = &instruction->guarded_return;
    enum reg expected = emitter_reserve_for_constant(emitter);

    x86_set(emitter->code, expected, instruction[guarded->distance].target);
    emitter_add_overhead(emitter, SLOTS_OF_COMPARING_GUARD);
    x86_compare_changing_flags(emitter->code, expected, RSP, guarded->stack_offset);
    return x86_jump_if(emitter->code, CONDITION_NOT_EQUAL);
}

static void record_at_target(struct emitter *emitter)
{
    struct state_map map = emitter_state(emitter);

    map.pc_source = PC_IN_TARGET;
    cache_add_state_map(&emitter->engine->cache, map);
}

/* Whatever can fault comes before the stack pointer moves, so the branch happens all at once. */
static void emit_indirect(struct emitter *emitter, const struct instruction *branch)
{
    struct engine *engine = emitter->engine;

    emit_marker(emitter);
    emitter_release(emitter, ~(BRANCH_REGISTERS & ~branch->form.registers));
    emitter_release(emitter, REGISTER_BIT(emitter->scratch.log_cursor));
    emitter_reserve(emitter, R11);
    emitter_reserve(emitter, RCX);
    emit_load_of_target(emitter, branch, R11);
    x86_store(emitter->code, &engine->target, R11);
    emit_followed(emitter, branch);
    record_at_target(emitter);
    if (emitter_has_cost(emitter)) {
        emitter_add_overhead(emitter, SLOTS_OF_LOOKUP);
        emit_count_through_rcx(emitter);
    }
    if (emitter->exit_request != REQUEST_RECORD) {
        emit_branch_lookup(engine, emitter->mode, emitter->path.code_site);
        return;
    }
    emitter->path = (struct path_cost){ 0 };
    record_at_target(emitter);
    emit_restore(engine, BRANCH_REGISTERS);
    emit_request(engine, (struct state_map){ .pc_source = PC_IN_TARGET, .mode = emitter->mode },
                 REQUEST_RECORD);
}

/* The copy's short displacement is changed to skip a jump to the exit for falling through. */
static void emit_jump_on_rcx(struct emitter *emitter, const struct instruction *branch)
{
    x86_bytes(emitter->code, (const void *)branch->pc, branch->form.length);
    uint32_t taken = emitter->code->offset;
    struct emitter not_taken = *emitter;

    emitter_move_to(emitter, branch->next_pc);
    uint32_t jump = x86_jump(emitter->code);
    x86_land(emitter->code, taken);
    emit_exit(emitter, branch->target);
    emit_side_exit(&not_taken, jump, branch->next_pc);
}

/* The instruction overwrites RCX and R11, so they are free. The dispatcher makes an inspected call
 * go ahead by continuing at the state map that follows the request. */
static void emit_syscall(struct emitter *emitter, const struct instruction *instruction)
{
    struct assembler *code = emitter->code;

    x86_take_low_byte(code, RCX, RAX);
    x86_load_address(code, R11, emitter->engine->syscall_filter);
    x86_load_dword_element(code, RCX, R11, RCX, 0);
    /* In a window, the dispatcher must start the thread's clock first. */
    if (emitter->mode == MODE_OBSERVED)
        x86_set(code, RCX, true);
    uint32_t ordinary = x86_skip_if_rcx_is_zero(code);
    emit_request(emitter->engine, emitter_state(emitter), REQUEST_SYSCALL);
    x86_land(code, ordinary);
    emitter_record_state(emitter);
    x86_syscall(code);
    emitter_move_to(emitter, instruction->next_pc);
    x86_set(code, RCX, instruction->next_pc);
    emit_exit(emitter, instruction->next_pc);
}

void emit_last(struct emitter *emitter, const struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    /* Reaching a hook is the runtime's work, not the program's. */
    uintptr_t hook = trace_hook_behind(instruction, &emitter->module);

    if (hook || flow == FLOW_JUMP || flow == FLOW_CALL) {
        emit_stack_change(emitter, instruction);
        emitter->saved_slots += SLOTS_OF_TAKEN_BRANCH;
        if (!hook)
            emitter_charge(emitter, instruction);
        emit_exit(emitter, hook ? hook : instruction->target);
    } else if (flow == FLOW_JUMP_RCX) {
        emit_jump_on_rcx(emitter, instruction);
    } else if (flow == FLOW_SYSCALL) {
        emit_syscall(emitter, instruction);
    } else {
        emit_indirect(emitter, instruction);
    }
}
