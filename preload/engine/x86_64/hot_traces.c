#include "preload/engine/x86_64/hot_traces.h"

#include "preload/engine/x86_64/translate.h"

enum { ATTEMPTS_MAX = 7, ENTRIES_BETWEEN_ATTEMPTS = 7 };

static bool is_direct_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP_IF || instruction->flow == FLOW_JUMP;
}

static bool has_recorded(const struct trace *path, uintptr_t pc)
{
    for (size_t i = 0; i < path->length; i++) {
        if (path->instructions[i].pc == pc)
            return true;
    }
    return false;
}

/* Only code that is counted as the head is, or left out as it is, can be part of its trace. */
static bool runs_in_mode_of_head(struct engine *engine, uintptr_t pc, struct module *module)
{
    enum module_kind own_kind =
        engine->recording.head->mode == MODE_COUNTED ? MODULE_PROGRAM : MODULE_WAITING;

    return engine_find_module(engine, pc, module) == 0 &&
           (module->kind == own_kind || module->kind == MODULE_SUPPORT);
}

/* A function that is hot by itself is still worth copying into its caller's trace. So is an
 * interpreter's dispatch into each of its cases, which then has a guess of its own at the next. */
static bool ends_before(struct engine *engine, uintptr_t pc)
{
    const struct trace *path = &engine->recording.path;
    const struct instruction *last = &path->instructions[path->length - 1];
    const struct fragment *there = cache_find(&engine->cache, pc, engine->recording.head->mode);
    bool closes_inner_loop = is_direct_jump(last) && pc <= last->pc && has_recorded(path, pc);

    return pc == engine->recording.head->pc || closes_inner_loop ||
           (there && !there->is_cold && !there->is_interpreter &&
            (there->is_loop || is_direct_jump(last)));
}

static bool is_at_hot_loop(struct engine *engine, uintptr_t pc)
{
    const struct fragment *there = cache_find(&engine->cache, pc, engine->recording.head->mode);

    return pc == engine->recording.head->pc || (there && there->is_loop && !there->is_interpreter);
}

/* Adds the block at the target to the path. Returns whether the path may go on after it. */
static bool read_block(struct engine *engine, const struct module *module)
{
    struct trace *block = &engine->trace, *path = &engine->recording.path;
    uintptr_t pc = engine->target;

    for (block->length = 0; path->length < TRACE_LENGTH_MAX;) {
        struct instruction *instruction = &block->instructions[block->length++];

        instruction_read(pc, module->end, instruction);
        enum flow flow = instruction->flow;
        if (flow == FLOW_UNSUPPORTED || flow == FLOW_SYSCALL)
            return false;
        path->instructions[path->length++] = *instruction;
        pc = instruction->next_pc;
        if (flow != FLOW_NEXT && flow != FLOW_REPEAT)
            return flow != FLOW_FAULT && flow != FLOW_JUMP_RCX &&
                   !trace_hook_behind(instruction, module);
        if (is_at_hot_loop(engine, pc))
            return false;
    }
    return false;
}

static void note_way_taken(struct instruction *branch, uintptr_t pc, bool may_follow)
{
    if (branch->flow == FLOW_JUMP_IF) {
        branch->is_followed = pc == branch->target;
    } else if (may_follow) {
        branch->is_followed = true;
        branch->target = pc;
    }
}

/* The last pass of a loop is not its usual one. */
static bool leaves_own_loop(const struct recording *recording)
{
    const struct instruction *last = &recording->path.instructions[recording->path.length - 1];

    return last->flow == FLOW_JUMP_IF && !last->is_followed && last->target == recording->head->pc;
}

static void start_recording(struct engine *engine, struct fragment *head)
{
    struct recording *recording = &engine->recording;

    recording->head = head;
    recording->path.length = 0;
    engine->counters.values[head->countdown] = ENTRIES_BETWEEN_ATTEMPTS + head->attempts++;
}

/* A signal drops a recording, because its handler returns to an ordinary fragment. So that frequent
 * ones cannot keep code cold for good, the last attempt takes one block and records nothing. */
bool hot_traces_record(struct engine *engine, const struct state_map *request)
{
    struct recording *recording = &engine->recording;
    struct trace *path = &recording->path;
    uintptr_t pc = engine->target;
    struct module module;

    if (request->request == REQUEST_START_RECORDING)
        start_recording(engine, &engine->cache.fragments[request->subject]);
    bool goes_on = runs_in_mode_of_head(engine, pc, &module);
    if (request->request == REQUEST_RECORD) {
        note_way_taken(&path->instructions[path->length - 1], pc, goes_on);
        if (leaves_own_loop(recording) && recording->head->attempts < ATTEMPTS_MAX - 1)
            return false;
        goes_on = goes_on && !ends_before(engine, pc);
    }
    if (goes_on && read_block(engine, &module) && recording->head->attempts < ATTEMPTS_MAX) {
        engine->continuation =
            engine_code(engine, translate_for_recording(engine, &engine->trace, &module));
        return true;
    }
    /* A side exit can lead to an instruction that no trace holds. */
    if (path->length == 0)
        engine->counters.values[recording->head->countdown] = INT64_MAX;
    else if (runs_in_mode_of_head(engine, recording->head->pc, &module))
        translate_again(engine, recording->head, path, &module);
    return false;
}
