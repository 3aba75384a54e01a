#include "preload/engine/x86_64/writer.h"
#include "preload/engine/x86_64/code_reader.h"

#include <string.h>

enum { LOOKAHEAD = 64 };

static charge_id price_of(struct writer *writer)
{
    struct path *path = &writer->path;

    if (path->has_grown)
        path->price = counters_add_charge(&writer->engine->counters, path->earlier, path->code_site,
                                          &path->cost, path->overhead_ps);
    path->has_grown = false;
    return path->price;
}

struct mark writer_state(struct writer *writer)
{
    return (struct mark){ .pc = writer->pc,
                          .mode = writer->mode,
                          .code_site = writer->path.code_site,
                          .spilled = writer->loans.taken,
                          .pending = price_of(writer) };
}

void writer_mark(struct writer *writer)
{
    cache_mark(&writer->engine->cache, writer_state(writer));
}

void writer_move_to(struct writer *writer, uintptr_t pc)
{
    writer->pc = pc;
    writer_mark(writer);
}

static void enter_site(struct writer *writer, uintptr_t pc)
{
    struct thread_rows *rows = writer->engine->counters.rows;
    struct site_range range = writer->mode == MODE_QUIET ? sites_waiting_in(&writer->module)
                                                         : sites_find(&writer->module, pc);

    rows_lock(rows);
    site_id code_site = rows_site_id(rows, &range.site, range.is_waiting);
    rows_unlock(rows);
    writer->is_waiting = range.is_waiting;
    writer->site_start = range.start;
    writer->site_end = range.end;
    if (code_site == writer->path.code_site)
        return;
    charge_id earlier = price_of(writer);
    writer->path = (struct path){ .earlier = earlier, .code_site = code_site, .price = earlier };
}

void writer_begin(struct writer *writer, const struct instruction *instruction)
{
    uintptr_t pc = instruction->pc;

    if (pc < writer->module.start || pc >= writer->module.end)
        modules_find(pc, &writer->module);
    if (writer->module.kind != MODULE_RUNTIME &&
        (pc < writer->site_start || pc >= writer->site_end))
        enter_site(writer, pc);
    writer->ahead = instruction;
    writer_move_to(writer, pc);
    writer_give_back(writer, instruction->registers);
    writer->loans.saved &= (uint16_t)~instruction->registers;
}

void writer_charge(struct writer *writer, const struct instruction *instruction)
{
    struct cost before = writer->path.cost;

    if (!writer->counts || writer->is_waiting || jumps_to_yield(instruction, &writer->module))
        return;
    cost_add_instruction(&writer->path.cost, instruction);
    writer->path.has_grown |= memcmp(&before, &writer->path.cost, sizeof(before)) != 0;
}

/* A mark may leave out the latest of it, so that each mark need not have a charge of its own. */
void writer_add_overhead(struct writer *writer, uint32_t overhead_ps)
{
    if (writer->counts && !writer->is_waiting)
        writer->path.overhead_ps += overhead_ps;
}

void writer_borrow(struct writer *writer, enum reg reg)
{
    struct loans *loans = &writer->loans;

    if (loans->taken & REGISTER_BIT(reg))
        return;
    if (!(loans->saved & REGISTER_BIT(reg)))
        write_spill(writer->engine, REGISTER_BIT(reg));
    loans->taken |= REGISTER_BIT(reg);
    /* The instruction in hand may be about to change it. */
    loans->saved |= REGISTER_BIT(reg) & ~(writer->ahead ? writer->ahead->registers : 0U);
    writer_add_overhead(writer, OVERHEAD_BORROW_PS);
    writer_mark(writer);
}

enum reg writer_borrow_any(struct writer *writer, unsigned registers)
{
    unsigned free = registers & ~(REGISTER_BIT(RCX) | REGISTER_BIT(RSP) | writer->loans.taken);

    for (size_t i = 0; i < LOOKAHEAD && writer->ahead + i < writer->ahead_end; i++) {
        if (!(free & ~writer->ahead[i].registers))
            break;
        free &= ~writer->ahead[i].registers;
    }
    enum reg reg = (enum reg)__builtin_ctz(free & writer->loans.saved ?: free);
    writer_borrow(writer, reg);
    return reg;
}

void writer_give_back(struct writer *writer, unsigned registers)
{
    struct loans *loans = &writer->loans;

    registers &= loans->taken;
    if (!registers)
        return;
    if (registers & REGISTER_BIT(loans->log_cursor)) {
        x86_add_constant(writer->code, loans->log_cursor, loans->log_cursor, loans->logged_bytes);
        x86_store(writer->code, &writer->engine->log_cursor, loans->log_cursor);
        loans->log_cursor = NO_REGISTER;
    }
    if (registers & REGISTER_BIT(loans->log_address))
        loans->log_address = NO_REGISTER;
    if (registers & REGISTER_BIT(loans->far_base))
        loans->far_base = NO_REGISTER;
    write_restore(writer->engine, registers);
    loans->taken &= (uint16_t)~registers;
    writer_mark(writer);
}
