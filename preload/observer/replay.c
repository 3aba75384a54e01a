#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "preload/observer/state.h"

#define BRANCH_MEMORY 0.6 /* the weight that a site's earlier batches keep */

void replay_end_window(struct observer *observer)
{
    memset(&observer->dataflow, 0, offsetof(struct dataflow, replayed));
    memset(observer->behaviours, 0, observer->code.instruction_count * sizeof(struct behaviour));
}

/* What lies between two replayed batches has changed the cache, and broken every stride. */
static void forget_past(struct observer *observer)
{
    first_level_reset(&observer->first_level, observer_cache_bytes[0]);
    observer->window.has_branch = false;
    for (size_t id = 0; id < observer->code.instruction_count; id++)
        observer->behaviours[id].run_start = 0;
}

/* A branch's outcome is the instruction that follows it. */
static void resolve_branch(struct observer *observer, uintptr_t pc)
{
    struct window *window = &observer->window;
    const struct described_instruction *branch = &observer->code.instructions[window->branch];
    uintptr_t target = pc == branch->pc + branch->length ? 0 : pc;

    window->has_branch = false;
    if (predictor_was_right(&observer->predictor, branch->pc, target))
        return;
    observer->behaviours[window->branch].branch_misses++;
    sighting_of(observer, branch->site)->branch_misses++;
    observer->dataflow.miss_floor = MAX(observer->dataflow.miss_floor, window->branch_miss_ready);
}

static void replay_instruction(struct observer *observer, instruction_id id, const uint64_t *words)
{
    const struct described_instruction *instruction = &observer->code.instructions[id];
    struct window *window = &observer->window;
    uint64_t address = instruction->words ? word_address(*words) : instruction->fixed_address;
    unsigned irregular_misses = 0;

    if (window->has_branch)
        resolve_branch(observer, instruction->pc);
    observer->behaviours[id].executions++;
    for (size_t i = 0; i < instruction->words; i++)
        irregular_misses += accesses_replay(observer, id, word_address(words[i]));
    if (instruction->fixed_address && instruction->stores)
        accesses_replay(observer, id, address);
    uint32_t miss_ready = dataflow_replay(observer, id, address, irregular_misses);
    if (instruction->is_predicted) {
        window->has_branch = true;
        window->branch = id;
        window->branch_miss_ready = miss_ready;
    }
}

static void count_instructions(struct sighting *sighting, unsigned count)
{
    sighting->flow_instructions += count;
    sighting->branch_instructions += count;
}

static void replay_path(struct observer *observer, const struct code_path *path,
                        const uint64_t *words)
{
    const struct observed_code *code = &observer->code;

    if (path->has_one_site)
        count_instructions(sighting_of(observer, code_step(code, path, 0)->site), path->length);
    for (size_t step = 0; step < path->length; step++) {
        instruction_id id = code->steps[path->first_step + step];

        if (!path->has_one_site)
            count_instructions(sighting_of(observer, code->instructions[id].site), 1);
        replay_instruction(observer, id, words);
        words += code->instructions[id].words;
    }
}

static void begin_batch(struct observer *observer, uint64_t now_ns)
{
    if (!observer->window.replayed_last_batch)
        forget_past(observer);
    for (size_t i = 0; i < observer->batch_site_count; i++) {
        struct sighting *sighting = sighting_of(observer, observer->batch_sites[i].site);

        sighting->branch_instructions *= BRANCH_MEMORY;
        sighting->branch_misses *= BRANCH_MEMORY;
        sighting->replayed_ns = now_ns;
    }
}

/* A signal leaves the addresses of a path without their marker, and those are passed over. */
void replay_batch(struct observer *observer, const uint64_t *words, size_t count, uint64_t now_ns)
{
    const struct dataflow *flow = &observer->dataflow;
    size_t next = 0, path_start = 0;

    begin_batch(observer, now_ns);
    for (; next < count; next++) {
        if (word_id(words[next]) != MARKER_ID)
            continue;
        const struct code_path *path = &observer->code.paths[marker_path(words[next])];
        if (flow->count - flow->batch_start + path->length > REPLAYED_MAX)
            break;
        if (next - path_start >= path->words)
            replay_path(observer, path, words + next - path->words);
        path_start = next + 1;
    }
    dataflow_end_batch(observer);
    observer->window.replayed_last_batch = next == count;
}
