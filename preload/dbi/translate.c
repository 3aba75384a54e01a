#include "preload/dbi/translate.h"

#include <sys/param.h>

#include "preload/dbi/dbi.h"
#include "preload/dbi/host.h"
#include "preload/dbi/writer.h"
#include "preload/gate.h"

enum { LOOP_ALIGNMENT = 64, LOOP_COPIES_MAX = 16, CONDITION_MASK = 0x0f, NEGATED = 1 };

/* Side exits are written behind the main path, to keep that dense. */
struct side_exits {
    size_t count;
    struct side_exit {
        uint32_t site;
        uintptr_t target;
        struct path path;
    } items[TRACE_STEPS_MAX];
};

bool translate_has_room(const struct engine *engine)
{
    return cache_has_room(&engine->cache) &&
           counters_have_room(&engine->counters, 2 * TRACE_STEPS_MAX);
}

/* A jump that the trace follows is turned around, so that staying on the trace falls through. */
static void write_conditional_jump(struct writer *writer, const struct instruction *jump,
                                   struct side_exits *exits)
{
    uint8_t condition = (jump->decoded.opcode & CONDITION_MASK) ^ (jump->is_followed ? NEGATED : 0);

    writer_mark(writer, mark_before(writer, jump->pc));
    exits->items[exits->count++] = (struct side_exit){
        .site = x86_jump_if(writer->code, condition),
        .target = jump->is_followed ? jump->next_pc : jump->target,
        .path = writer->path,
    };
}

/* Returns whether control can reach the end of what was written. */
static bool write_trace_once(struct writer *writer, const struct trace *trace,
                             struct side_exits *exits)
{
    for (size_t i = 0; i < trace->length; i++) {
        const struct instruction *instruction = &trace->instructions[i];

        if (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_FAULT) {
            write_copy(writer, instruction);
        } else if (instruction->flow == FLOW_REPEAT) {
            write_repeat(writer, instruction);
        } else if (instruction->flow == FLOW_JUMP_IF) {
            write_conditional_jump(writer, instruction, exits);
        } else if (!instruction->is_followed) {
            write_last(writer, instruction);
            return false;
        }
    }
    return true;
}

static void write_loop(struct writer *writer, const struct trace *trace, struct side_exits *exits)
{
    size_t copies = MIN(howmany(UNROLLED_LENGTH, trace->length), LOOP_COPIES_MAX);

    x86_align(writer->code, LOOP_ALIGNMENT);
    writer->fragment->offset = writer->code->offset;
    while (copies--)
        write_trace_once(writer, trace, exits);
    write_count(writer, writer->fragment->pc);
    x86_link(writer->code, x86_jump(writer->code), writer->fragment->offset);
}

static void write_trace(struct writer *writer, const struct trace *trace)
{
    struct side_exits exits;

    exits.count = 0;
    if (host_hands_over_work_at(writer->fragment->pc))
        x86_store_byte(writer->code, &writer->engine->handed_over, true);
    if (trace->is_loop)
        write_loop(writer, trace, &exits);
    else if (write_trace_once(writer, trace, &exits))
        write_exit(writer, trace->instructions[trace->length - 1].next_pc);
    for (size_t i = 0; i < exits.count; i++) {
        writer->path = exits.items[i].path;
        write_side_exit(writer, exits.items[i].site, exits.items[i].target);
    }
}

static void write_gate(struct writer *writer)
{
    writer->fragment->literal = (uintptr_t)gate_call;
    x86_store_byte(writer->code, &writer->engine->state, STATE_RUNTIME);
    x86_jump_through(writer->code, &writer->fragment->literal);
}

static struct writer start_writing(struct engine *engine, struct fragment *fragment,
                                   const struct module *module)
{
    struct writer writer = {
        .engine = engine,
        .code = &engine->cache.code,
        .module = module,
        .fragment = fragment,
        .counts = fragment->mode == MODE_COUNTED && module->kind != MODULE_RUNTIME,
        .exit_request = REQUEST_LINK,
    };

    writer_mark(&writer, mark_before(&writer, fragment->pc));
    return writer;
}

struct fragment *translate(struct engine *engine, uintptr_t pc, enum mode mode,
                           const struct module *module)
{
    /* The program can get hold of a thunk through a raw system call, and call it. */
    uintptr_t handler = (uintptr_t)dbi_unwrap_handler((sighandler_t)pc);

    trace_read(&engine->trace, pc, module);
    if (engine->trace.length == 0)
        return NULL;
    struct writer writer = start_writing(engine, cache_add(&engine->cache, pc, mode), module);
    if (pc == (uintptr_t)gate_call)
        write_gate(&writer);
    else if (handler != pc)
        write_exit(&writer, handler);
    else
        write_trace(&writer, &engine->trace);
    return writer.fragment;
}

uint32_t translate_for_recording(struct engine *engine, const struct trace *block,
                                 const struct module *module)
{
    struct fragment passing = { .pc = block->instructions[0].pc,
                                .offset = engine->cache.code.offset };
    struct writer writer = start_writing(engine, &passing, module);

    writer.exit_request = REQUEST_RECORD;
    write_trace(&writer, block);
    return passing.offset;
}

void translate_again(struct engine *engine, struct fragment *fragment, const struct trace *loop,
                     const struct module *module)
{
    struct assembler old_entry = engine->cache.code;
    struct writer writer = start_writing(engine, fragment, module);

    old_entry.offset = fragment->offset;
    write_trace(&writer, loop);
    x86_link(&old_entry, x86_jump(&old_entry), fragment->offset);
}
