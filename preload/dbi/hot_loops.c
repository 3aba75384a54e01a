#include "preload/dbi/hot_loops.h"

#include "preload/dbi/stubs.h"
#include "preload/dbi/translate.h"

/* Recording takes as long as some thousands of iterations, and is kept out of regions' times. */
enum { HOT_ITERATIONS = 1000 };

uint32_t hot_loops_link_target(struct engine *engine, const struct mark *request,
                               const struct fragment *fragment)
{
    struct cache *cache = &engine->cache;
    struct assembler *code = &cache->code;
    struct mark mark = { .pc = fragment->pc, .mode = request->mode };
    uint32_t start = code->offset;

    if (!request->goes_back || fragment->is_hot || cache->countdown_count == COUNTDOWN_CAPACITY)
        return fragment->offset;
    uint64_t *countdown = &cache->countdowns[cache->countdown_count++];
    *countdown = HOT_ITERATIONS;

    cache_mark(cache, mark);
    write_spill(engine, REGISTER_BIT(RCX));
    mark.spilled = REGISTER_BIT(RCX);
    cache_mark(cache, mark);
    x86_load(code, RCX, countdown);
    uint32_t run_out = x86_skip_if_rcx_is_zero(code);
    x86_add_constant(code, RCX, RCX, -1);
    x86_store(code, countdown, RCX);
    write_restore(engine, REGISTER_BIT(RCX));
    x86_link(code, x86_jump(code), fragment->offset);
    x86_land(code, run_out);
    write_restore(engine, REGISTER_BIT(RCX));
    write_request(engine, *request, REQUEST_START_RECORDING);
    return start;
}

static bool has_recorded(const struct trace *path, uintptr_t pc)
{
    for (size_t i = 0; i < path->length; i++) {
        if (path->instructions[i].pc == pc)
            return true;
    }
    return false;
}

/* Reads up to the next jump, or to the loop's head if the block runs into that. Returns false if
 * the block leaves the loop's function, or makes the path too long. */
static bool read_block(struct engine *engine, const struct module *module)
{
    struct trace *block = &engine->trace, *path = &engine->recording.path;
    uintptr_t pc = engine->target;

    block->length = 0;
    block->is_loop = false;
    while (path->length < TRACE_LENGTH_MAX) {
        struct instruction *instruction = &block->instructions[block->length++];

        decode(pc, module->end, instruction);
        bool jumps = instruction->flow == FLOW_JUMP_IF || instruction->flow == FLOW_JUMP;
        if (!jumps && instruction->flow != FLOW_NEXT)
            return false;
        path->instructions[path->length++] = *instruction;
        pc = instruction->next_pc;
        if (jumps || pc == engine->recording.head->pc)
            return true;
    }
    return false;
}

static void finish(struct engine *engine, const struct module *module)
{
    struct recording *recording = &engine->recording;

    recording->path.is_loop = true;
    translate_again(engine, recording->head, &recording->path, module);
    x86_link(&engine->cache.code, recording->link_site, recording->head->offset);
    engine->continuation = engine_code(engine, recording->head->offset);
}

/* A signal ends a recording, because its handler returns to an ordinary fragment. */
bool hot_loops_record(struct engine *engine, const struct mark *request,
                      const struct module *module)
{
    struct recording *recording = &engine->recording;
    struct trace *path = &recording->path;

    if (request->request == REQUEST_START_RECORDING) {
        recording->head = cache_find(&engine->cache, engine->target, request->mode);
        recording->link_site = request->link_site;
        path->length = 0;
        if (!recording->head)
            return false;
        x86_link(&engine->cache.code, request->link_site, recording->head->offset);
        if (recording->head->is_hot)
            return false;
        recording->head->is_hot = true;
    } else {
        struct instruction *last = &path->instructions[path->length - 1];

        last->is_followed = last->flow != FLOW_NEXT && engine->target == last->target;
        if (engine->target == recording->head->pc) {
            finish(engine, module);
            return true;
        }
    }
    bool stays_in_module =
        recording->head->pc >= module->start && recording->head->pc < module->end;
    if (!stays_in_module || has_recorded(path, engine->target) || !read_block(engine, module))
        return false;
    engine->continuation =
        engine_code(engine, translate_for_recording(engine, &engine->trace, module));
    return true;
}
