#include "preload/engine/x86_64/translate.h"

#include <sys/param.h>

#include "preload/engine/dbi.h"
#include "preload/engine/gate.h"
#include "preload/engine/x86_64/access_log.h"
#include "preload/engine/x86_64/host.h"
#include "preload/engine/x86_64/writer.h"

enum { LOOP_ALIGNMENT = 64, LOOP_COPIES_MAX = 16, CONDITION_MASK = 0x0f, NEGATED = 1 };

/* Recording a path takes as long as some thousands of entries, and is kept out of the times. */
enum { HOT_ENTRIES = 500 };

/* Side exits are written behind the main path, to keep that dense. */
struct side_exits {
    size_t count;
    struct side_exit {
        uint32_t site;
        struct writer writer; /* with the branch in hand */
    } items[TRACE_STEPS_MAX];
};

bool translate_has_room(const struct engine *engine)
{
    return cache_has_room(&engine->cache) &&
           counters_have_room(&engine->counters, 4 * TRACE_STEPS_MAX);
}

static void add_side_exit(struct side_exits *exits, uint32_t site, const struct writer *writer)
{
    exits->items[exits->count++] = (struct side_exit){ site, *writer };
}

/* Returns whether control can reach the end of what was written. A conditional jump that the trace
 * follows is turned around, so that staying on the trace falls through. */
static bool write_step(struct writer *writer, const struct instruction *instruction,
                       struct side_exits *exits)
{
    enum flow flow = instruction->flow;

    writer_begin(writer, instruction);
    if (flow == FLOW_NEXT || flow == FLOW_FAULT) {
        write_copy(writer, instruction);
    } else if (flow == FLOW_REPEAT) {
        write_repeat(writer, instruction);
    } else if (flow == FLOW_JUMP_IF) {
        uint8_t condition = instruction->decoded.opcode & CONDITION_MASK;

        add_side_exit(
            exits, x86_jump_if(writer->code, condition ^ (instruction->is_followed ? NEGATED : 0)),
            writer);
    } else if (instruction->is_followed) {
        if (flow != FLOW_JUMP && flow != FLOW_CALL)
            add_side_exit(exits, write_guard(writer, instruction), writer);
        write_followed(writer, instruction);
    } else {
        write_last(writer, instruction);
        return false;
    }
    return true;
}

static void write_side_exits(struct side_exits *exits)
{
    for (struct side_exit *exit = exits->items; exit < exits->items + exits->count; exit++) {
        struct writer *writer = &exit->writer;
        const struct instruction *branch = writer->ahead;

        if (branch->flow == FLOW_JUMP_IF) {
            write_side_exit(writer, exit->site,
                            branch->is_followed ? branch->next_pc : branch->target);
            continue;
        }
        assembler_link(writer->code, exit->site, writer->code->offset);
        writer_mark(writer);
        write_last(writer, branch);
    }
}

static bool leads_back_to_start(const struct trace *trace)
{
    const struct instruction *last = &trace->instructions[trace->length - 1];
    bool ends_trace = !last->is_followed && last->flow != FLOW_NEXT && last->flow != FLOW_JUMP_IF;

    return !ends_trace && trace_next_pc(last) == trace->instructions[0].pc;
}

/* A loop's entry is at `loop_offset`; 0 for another trace. */
static void write_trace(struct writer *writer, const struct trace *trace, uint32_t loop_offset)
{
    size_t copies = loop_offset ? MIN(howmany(UNROLLED_LENGTH, trace->length), LOOP_COPIES_MAX) : 1;
    uintptr_t next_pc = trace_next_pc(&trace->instructions[trace->length - 1]);
    struct side_exits exits;
    bool goes_on = true;

    exits.count = 0;
    writer->ahead_end = trace->instructions + trace->length;
    if (host_hands_over_work_at(writer->pc))
        x86_store_byte(writer->code, &writer->engine->handed_over, true);
    for (size_t step = 0; step < copies * trace->length; step++)
        goes_on = write_step(writer, &trace->instructions[step % trace->length], &exits);
    if (loop_offset) {
        write_count(writer, next_pc);
        assembler_link(writer->code, x86_jump(writer->code), loop_offset);
    } else if (goes_on) {
        write_exit(writer, next_pc);
    }
    write_side_exits(&exits);
}

/* The test for zero that keeps the flags has only a short reach, so its target comes before the
 * fragment's entry. Returns the offset of that target. */
static uint32_t write_request_before_entry(const struct writer *at_entry, enum request request)
{
    struct writer writer = *at_entry;
    uint32_t offset = writer.code->offset;

    writer.loans.taken = REGISTER_BIT(RCX);
    writer_mark(&writer);
    writer_give_back(&writer, ALL_REGISTERS);
    write_request(writer.engine, writer_state(&writer), request);
    return offset;
}

static void write_fragment(struct writer *writer, struct fragment *fragment,
                           const struct trace *trace)
{
    struct assembler *code = writer->code;
    uint32_t when_hot =
        fragment->is_cold ? write_request_before_entry(writer, REQUEST_START_RECORDING) : 0;
    uint32_t when_log_is_full =
        writer->logs ? write_request_before_entry(writer, REQUEST_SIMULATE) : 0;

    if (fragment->is_loop)
        x86_align(code, LOOP_ALIGNMENT);
    fragment->offset = code->offset;
    writer_mark(writer);
    if (when_log_is_full) {
        writer_borrow(writer, RCX);
        x86_load_byte(code, RCX, access_log_room_byte(writer->engine));
        x86_jump_back_if_rcx_is_zero(code, when_log_is_full);
    }
    if (when_hot) {
        writer_borrow(writer, RCX);
        writer_add_overhead(writer, OVERHEAD_COUNTDOWN_PS);
        x86_load(code, RCX, &fragment->countdown);
        x86_jump_back_if_rcx_is_zero(code, when_hot);
        x86_add_constant(code, RCX, RCX, -1);
        x86_store(code, &fragment->countdown, RCX);
    }
    write_trace(writer, trace, fragment->is_loop ? fragment->offset : 0);
}

static void write_gate(struct writer *writer)
{
    x86_store_byte(writer->code, &writer->engine->state, STATE_RUNTIME);
    x86_jump_through(writer->code, cache_literal(&writer->engine->cache, (uintptr_t)gate_call));
}

static struct writer start_writing(struct engine *engine, const struct trace *trace, enum mode mode,
                                   const struct module *module)
{
    bool counts = mode == MODE_COUNTED && module->kind != MODULE_RUNTIME;
    struct writer writer = {
        .engine = engine,
        .code = &engine->cache.code,
        .mode = mode,
        .counts = counts,
        .logs = counts && engine->log && trace->instructions[0].flow != FLOW_SYSCALL,
        .exit_request = REQUEST_LINK,
        .module = *module,
        .loans = { .far_base = NO_REGISTER, .log_cursor = NO_REGISTER, .log_address = NO_REGISTER },
    };

    writer_begin(&writer, trace->instructions);
    return writer;
}

struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode,
                           const struct module *module)
{
    /* The program can get hold of a thunk through a raw system call, and call it. */
    uintptr_t handler = (uintptr_t)dbi_unwrap_handler((sighandler_t)pc);
    struct trace *trace = &engine->trace;

    trace_read(trace, pc, module);
    if (trace->length == 0)
        return NULL;
    struct fragment *fragment = cache_add(&engine->cache, pc, mode);
    struct writer writer = start_writing(engine, trace, mode, module);
    fragment->is_cold = writer.counts && trace->instructions[0].flow != FLOW_SYSCALL;
    fragment->countdown = HOT_ENTRIES;
    if (pc == (uintptr_t)gate_call)
        write_gate(&writer);
    else if (handler != pc)
        write_exit(&writer, handler);
    else
        write_fragment(&writer, fragment, trace);
    return fragment;
}

uint32_t translate_for_recording(struct engine *engine, const struct trace *block,
                                 const struct module *module)
{
    uint32_t offset = engine->cache.code.offset;
    struct writer writer = start_writing(engine, block, MODE_COUNTED, module);

    writer.exit_request = REQUEST_RECORD;
    write_trace(&writer, block, 0);
    return offset;
}

void translate_again(struct engine *engine, struct fragment *fragment, const struct trace *path,
                     const struct module *module)
{
    struct assembler old_entry = engine->cache.code;
    struct writer writer = start_writing(engine, path, MODE_COUNTED, module);

    old_entry.offset = fragment->offset;
    writer.is_hot = true;
    fragment->is_cold = false;
    fragment->is_loop = leads_back_to_start(path);
    write_fragment(&writer, fragment, path);
    assembler_link(&old_entry, x86_jump(&old_entry), fragment->offset);
    cache_move_links(&engine->cache, fragment);
}
