/* The ways out of a fragment. Return addresses on the stack stay the program's own, so exceptions,
 * longjmp and backtraces work as they do natively. */
#include "preload/dbi/writer.h"

static uint32_t write_card(struct writer *writer, cost_id cost, uint32_t overhead_ps)
{
    struct counters *counters = &writer->engine->counters;
    uint32_t counter = counters_add(counters, cost, writer->path.overhead_ps + overhead_ps);

    x86_store_byte(writer->code, &counters->cards[counter / COUNTERS_PER_CARD], 1);
    return counter;
}

/* Leaves the flags alone, but needs RCX spilled. */
static void write_count_through_rcx(struct writer *writer, cost_id cost, uint32_t overhead_ps)
{
    uint64_t *value = &writer->engine->counters.values[write_card(writer, cost, overhead_ps)];

    x86_load(writer->code, RCX, value);
    x86_add_constant(writer->code, RCX, RCX, 1);
    x86_store(writer->code, value, RCX);
}

void write_count(struct writer *writer, uintptr_t next_pc)
{
    struct mark mark = mark_before(writer, next_pc);
    cost_id cost = mark.pending;

    writer_mark(writer, mark);
    if (cost == NO_COST)
        return;
    if (flags_are_dead_at(next_pc, writer->module->start, writer->module->end)) {
        uint32_t counter = write_card(writer, cost, OVERHEAD_COUNT_PS);

        x86_increment_changing_flags(writer->code, &writer->engine->counters.values[counter]);
    } else {
        write_spill(writer->engine, REGISTER_BIT(RCX));
        mark.spilled = REGISTER_BIT(RCX);
        writer_mark(writer, mark);
        write_count_through_rcx(writer, cost, OVERHEAD_COUNT_PS + OVERHEAD_KEEP_FLAGS_PS);
    }
    mark.pending = NO_COST;
    writer_mark(writer, mark);
    write_restore(writer->engine, mark.spilled);
}

static void write_link_request(struct writer *writer, uint32_t site, uintptr_t target)
{
    const struct mark mark = {
        .pc = target,
        .mode = writer->fragment->mode,
        .link_site = site,
        .goes_back = writer->counts && target <= writer->fragment->pc,
    };

    write_request(writer->engine, mark, writer->exit_request);
}

void write_exit(struct writer *writer, uintptr_t target)
{
    write_count(writer, target);
    write_link_request(writer, x86_jump(writer->code), target);
}

void write_side_exit(struct writer *writer, uint32_t site, uintptr_t target)
{
    x86_link(writer->code, site, writer->code->offset);
    if (mark_before(writer, target).pending == NO_COST)
        write_link_request(writer, site, target);
    else
        write_exit(writer, target);
}

static void write_push(struct writer *writer, uintptr_t return_address)
{
    writer->fragment->literal = return_address;
    if (return_address <= INT32_MAX)
        x86_push_constant(writer->code, (int32_t)return_address);
    else
        x86_push_from(writer->code, &writer->fragment->literal);
}

/* Whatever can fault comes before the stack pointer moves, so the branch happens all at once. */
static void write_indirect(struct writer *writer, const struct instruction *branch)
{
    struct engine *engine = writer->engine;
    struct mark mark = mark_before(writer, branch->pc);

    write_spill(engine, BRANCH_REGISTERS);
    mark.spilled = BRANCH_REGISTERS;
    writer_mark(writer, mark);
    if (branch->flow == FLOW_RETURN)
        x86_load_through(writer->code, RAX, RSP);
    else
        write_load_of_target(writer, branch);
    x86_store(writer->code, &engine->target, RAX);
    if (branch->flow == FLOW_RETURN)
        x86_add_constant(writer->code, RSP, RSP, 8 + (uint16_t)branch->decoded.raw.imm[0].value.u);
    else if (branch->flow == FLOW_CALL_INDIRECT)
        write_push(writer, branch->next_pc);
    writer_charge(writer, branch);

    mark = mark_before(writer, 0);
    mark.pc_source = PC_IN_TARGET;
    mark.spilled = BRANCH_REGISTERS;
    writer_mark(writer, mark);
    if (mark.pending != NO_COST)
        write_count_through_rcx(writer, mark.pending, OVERHEAD_INDIRECT_BRANCH_PS);
    write_branch_lookup(engine, writer->fragment->mode);
}

/* The copy's short displacement is changed to skip the exit for the path that falls through. */
static void write_jump_on_rcx(struct writer *writer, const struct instruction *branch)
{
    x86_bytes(writer->code, (const void *)branch->pc, branch->decoded.length);
    uint32_t taken = writer->code->offset;
    write_exit(writer, branch->next_pc);
    x86_land(writer->code, taken);
    write_exit(writer, branch->target);
}

/* The instruction overwrites RCX and R11, so they are free. The dispatcher makes an inspected call
 * go ahead by continuing at the mark that follows the request. */
static void write_syscall(struct writer *writer, const struct instruction *instruction)
{
    struct assembler *code = writer->code;
    struct mark mark = mark_before(writer, instruction->pc);

    x86_take_low_byte(code, RCX, RAX);
    x86_load_address(code, R11, writer->engine->syscall_filter);
    x86_load_dword_element(code, RCX, R11, RCX, 0);
    uint32_t ordinary = x86_skip_if_rcx_is_zero(code);
    write_request(writer->engine, mark, REQUEST_SYSCALL);
    x86_land(code, ordinary);
    writer_mark(writer, mark);
    x86_syscall(code);
    writer_mark(writer, mark_before(writer, instruction->next_pc));
    x86_set(code, RCX, instruction->next_pc);
    write_exit(writer, instruction->next_pc);
}

void write_last(struct writer *writer, const struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    /* Reaching a hook is the runtime's work, not the program's. */
    uintptr_t hook = trace_hook_behind(instruction, writer->module);

    writer_mark(writer, mark_before(writer, instruction->pc));
    if (hook || flow == FLOW_JUMP || flow == FLOW_CALL) {
        if (flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT)
            write_push(writer, instruction->next_pc);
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
