/* Branches, and the ways out of a fragment. Return addresses on the stack stay the program's own,
 * so exceptions, longjmp and backtraces work as they do natively. */
#include "preload/engine/x86_64/writer.h"

static void write_link(struct writer *writer, uint32_t site, uintptr_t target)
{
    const struct mark mark = { .pc = target, .mode = writer->mode, .link_site = site };
    struct cache *cache = &writer->engine->cache;
    /* In another module, the mode may be another. */
    bool may_link = writer->exit_request == REQUEST_LINK && target >= writer->module.start &&
                    target < writer->module.end;
    struct fragment *known = may_link ? cache_find(cache, target, writer->mode) : NULL;

    if (known)
        cache_link(cache, site, known);
    else
        write_request(writer->engine, mark, writer->exit_request);
}

void write_exit(struct writer *writer, uintptr_t target)
{
    write_count(writer, target);
    write_link(writer, x86_jump(writer->code), target);
}

void write_side_exit(struct writer *writer, uint32_t site, uintptr_t target)
{
    assembler_link(writer->code, site, writer->code->offset);
    if (writer_has_cost(writer) || writer->loans.taken)
        write_exit(writer, target);
    else
        write_link(writer, site, target);
}

static void write_stack_change(struct writer *writer, const struct instruction *branch)
{
    uintptr_t return_address = branch->next_pc;

    if (branch->flow == FLOW_RETURN)
        x86_add_constant(writer->code, RSP, RSP, 8 + (uint16_t)branch->decoded.raw.imm[0].value.u);
    else if (branch->flow != FLOW_CALL && branch->flow != FLOW_CALL_INDIRECT)
        return;
    else if (return_address <= INT32_MAX)
        x86_push_constant(writer->code, (int32_t)return_address);
    else
        x86_push_from(writer->code, cache_literal(&writer->engine->cache, return_address));
}

void write_followed(struct writer *writer, const struct instruction *branch)
{
    write_stack_change(writer, branch);
    writer_charge(writer, branch);
}

/* A comparison would change the flags, so the target is subtracted, a half at a time. */
uint32_t write_guard(struct writer *writer, const struct instruction *branch)
{
    struct assembler *code = writer->code;
    int32_t minus_low = (int32_t)(0 - (uint32_t)branch->target);
    uint64_t rest = __builtin_bswap64(branch->target + (uint64_t)(int64_t)minus_low);

    writer_borrow(writer, RCX);
    write_load_of_target(writer, branch, RCX);
    x86_add_constant(code, RCX, RCX, minus_low);
    if (rest)
        x86_swap_bytes(code, RCX);
    for (uint64_t step; rest; rest -= step) {
        step = rest < INT32_MAX ? rest : INT32_MAX;
        x86_add_constant(code, RCX, RCX, -(int32_t)step);
    }
    uint32_t matched = x86_skip_if_rcx_is_zero(code);
    uint32_t site = x86_jump(code);
    x86_land(code, matched);
    return site;
}

static void mark_at_target(struct writer *writer)
{
    struct mark mark = writer_state(writer);

    mark.pc_source = PC_IN_TARGET;
    cache_mark(&writer->engine->cache, mark);
}

/* Whatever can fault comes before the stack pointer moves, so the branch happens all at once. */
static void write_indirect(struct writer *writer, const struct instruction *branch)
{
    struct engine *engine = writer->engine;

    writer_give_back(writer, ~(BRANCH_REGISTERS & ~branch->registers));
    writer_give_back(writer, REGISTER_BIT(writer->loans.log_cursor));
    writer_borrow(writer, RAX);
    writer_borrow(writer, RCX);
    write_load_of_target(writer, branch, RAX);
    x86_store(writer->code, &engine->target, RAX);
    write_followed(writer, branch);
    mark_at_target(writer);
    if (writer_has_cost(writer)) {
        writer_add_overhead(writer, OVERHEAD_INDIRECT_BRANCH_PS);
        write_count_through_rcx(writer);
    }
    if (writer->exit_request != REQUEST_RECORD) {
        write_branch_lookup(engine, writer->mode, writer->path.code_site);
        return;
    }
    writer->path = (struct path){ 0 };
    mark_at_target(writer);
    write_restore(engine, BRANCH_REGISTERS);
    write_request(engine, (struct mark){ .pc_source = PC_IN_TARGET }, REQUEST_RECORD);
}

/* The copy's short displacement is changed to skip a jump to the exit for falling through. */
static void write_jump_on_rcx(struct writer *writer, const struct instruction *branch)
{
    x86_bytes(writer->code, (const void *)branch->pc, branch->decoded.length);
    uint32_t taken = writer->code->offset;
    struct writer not_taken = *writer;

    writer_move_to(writer, branch->next_pc);
    uint32_t site = x86_jump(writer->code);
    x86_land(writer->code, taken);
    write_exit(writer, branch->target);
    write_side_exit(&not_taken, site, branch->next_pc);
}

/* The instruction overwrites RCX and R11, so they are free. The dispatcher makes an inspected call
 * go ahead by continuing at the mark that follows the request. */
static void write_syscall(struct writer *writer, const struct instruction *instruction)
{
    struct assembler *code = writer->code;

    x86_take_low_byte(code, RCX, RAX);
    x86_load_address(code, R11, writer->engine->syscall_filter);
    x86_load_dword_element(code, RCX, R11, RCX, 0);
    uint32_t ordinary = x86_skip_if_rcx_is_zero(code);
    write_request(writer->engine, writer_state(writer), REQUEST_SYSCALL);
    x86_land(code, ordinary);
    writer_mark(writer);
    x86_syscall(code);
    writer_move_to(writer, instruction->next_pc);
    x86_set(code, RCX, instruction->next_pc);
    write_exit(writer, instruction->next_pc);
}

void write_last(struct writer *writer, const struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    /* Reaching a hook is the runtime's work, not the program's. */
    uintptr_t hook = trace_hook_behind(instruction, &writer->module);

    if (hook || flow == FLOW_JUMP || flow == FLOW_CALL) {
        write_stack_change(writer, instruction);
        if (!hook)
            writer_charge(writer, instruction);
        write_exit(writer, hook ? hook : instruction->target);
    } else if (flow == FLOW_JUMP_RCX) {
        write_jump_on_rcx(writer, instruction);
    } else if (flow == FLOW_SYSCALL) {
        write_syscall(writer, instruction);
    } else {
        write_indirect(writer, instruction);
    }
}
