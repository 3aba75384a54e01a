/* Follows values through registers and memory, on a core that can start any number of instructions
 * at once, but looks only so far ahead. Its longest path is what latencies alone would take. */
#include <sys/param.h>

#include "common/base/array.h"
#include "preload/observer/state.h"

/* A store that is older than this many instructions is of an earlier sweep, not iteration. */
enum { CARRIED_DISTANCE_MAX = 1024 };

/* An instruction while its inputs are gathered. */
struct waiting {
    const struct described_instruction *instruction;
    instruction_id id;
    uint32_t ready, miss_ready, origin;
    struct replayed cause;
};

static struct replayed *replayed_at(struct dataflow *flow, uint32_t number)
{
    return number > flow->batch_start ? &flow->replayed[number - flow->batch_start - 1] : NULL;
}

static uint32_t *iteration_end_of(struct dataflow *flow, site_id site)
{
    return &flow->iteration_ends[site % ARRAY_LENGTH(flow->iteration_ends)];
}

/* A sum may be reordered only if nothing else looks at its partial results. */
static void note_fp_use(struct observer *observer, const struct waiting *user, uint32_t origin,
                        bool is_summand)
{
    struct dataflow *flow = &observer->dataflow;
    const struct replayed *earlier = replayed_at(flow, origin);
    site_id site = user->instruction->site;

    if (!earlier)
        return;
    const struct described_instruction *source = &observer->code.instructions[earlier->id];
    struct behaviour *behaviour = &observer->behaviours[earlier->id];
    behaviour->escapes += !is_summand;
    if (source->site != site || origin > *iteration_end_of(flow, site) ||
        flow->count - origin > CARRIED_DISTANCE_MAX)
        return;
    bool is_reduction =
        is_summand && source->summands && 2 * behaviour->escapes < behaviour->executions;
    sighting_of(observer, site)
        ->values[is_reduction ? OBSERVED_REDUCTIONS : OBSERVED_RECURRENCES]++;
}

static void await(struct waiting *waiting, const struct value *value, enum chain_link memory_link,
                  bool is_stored)
{
    uint32_t ready = value->ready + typical_latencies[memory_link];

    waiting->miss_ready = MAX(waiting->miss_ready, value->miss_ready);
    if (ready < waiting->ready)
        return;
    waiting->ready = ready;
    waiting->cause = (struct replayed){ value->producer, waiting->id, (uint8_t)memory_link,
                                        .awaited_store = is_stored };
}

static void take_data(struct observer *observer, struct waiting *waiting, const struct value *value,
                      size_t input)
{
    if (!value->origin)
        return;
    if (is_fp_arithmetic(waiting->instruction))
        note_fp_use(observer, waiting, value->origin, waiting->instruction->summands & 1U << input);
    else if (waiting->instruction->is_vector)
        waiting->origin = MAX(waiting->origin, value->origin);
}

static struct stored_value *place_of(struct dataflow *flow, uint64_t address)
{
    return &flow->stores[address / 4 % STORE_PLACES];
}

/* Some cores pass an integer on the stack or in a global from its store to its load at no cost. */
static enum chain_link link_from_store(const struct described_instruction *load)
{
    if (load->is_vector)
        return LINK_STORED_VECTOR;
    return load->is_private || load->fixed_address ? LINK_STORED_INTEGER : LINK_LOAD;
}

/* Returns when its address is known, in misses. */
static uint32_t await_address(struct dataflow *flow, struct waiting *waiting)
{
    const struct described_instruction *instruction = waiting->instruction;

    for (size_t i = 0; i < ADDRESS_INPUTS_MAX && instruction->address_inputs[i]; i++)
        await(waiting, &flow->registers[instruction->address_inputs[i]],
              instruction->loads ? LINK_LOAD : LINK_MOVE, false);
    return waiting->miss_ready;
}

static void await_line(struct dataflow *flow, struct waiting *waiting, uint64_t address,
                       bool misses)
{
    uint32_t line = (uint32_t)(address / LINE_BYTES);
    struct arrival *arrival = &flow->arrivals[line % ARRAY_LENGTH(flow->arrivals)];

    if (misses)
        *arrival = (struct arrival){ line, waiting->miss_ready };
    /* A record may reach into the line beside the one that missed. */
    for (uint32_t near = line - 1; !misses && near != line + 2; near++) {
        arrival = &flow->arrivals[near % ARRAY_LENGTH(flow->arrivals)];
        if (arrival->line == near)
            waiting->miss_ready = MAX(waiting->miss_ready, arrival->miss_ready);
    }
}

static void await_data(struct observer *observer, struct waiting *waiting, uint64_t address)
{
    const struct described_instruction *instruction = waiting->instruction;
    struct dataflow *flow = &observer->dataflow;
    const struct stored_value *stored = place_of(flow, address);

    for (size_t i = 0; i < INPUTS_MAX && instruction->inputs[i]; i++) {
        const struct value *value = &flow->registers[instruction->inputs[i]];

        await(waiting, value, LINK_MOVE, false);
        take_data(observer, waiting, value, i);
    }
    if (instruction->loads && address && stored->address == address) {
        await(waiting, &stored->value, link_from_store(instruction), true);
        take_data(observer, waiting, &stored->value, MEMORY_INPUT);
    }
}

/* Instructions are numbered from 1, and the identities of registers and memory that none of them
 * has written lie far above those. */
static uint32_t identity_in_register(const struct dataflow *flow, uint8_t number)
{
    return flow->registers[number].producer ? flow->registers[number].identity
                                            : UINT32_MAX - number;
}

static uint32_t identity_in_memory(struct dataflow *flow, uint64_t address)
{
    const struct stored_value *stored = place_of(flow, address);

    return stored->address == address ? stored->value.identity : (uint32_t)(address / 4) | 1U << 31;
}

static uint32_t identity_of_result(struct dataflow *flow,
                                   const struct described_instruction *instruction,
                                   uint64_t address)
{
    size_t last = 0;

    if (instruction->link != LINK_MOVE)
        return flow->count;
    if (instruction->loads)
        return address && instruction->words <= 1 ? identity_in_memory(flow, address) : flow->count;
    while (last + 1 < INPUTS_MAX && instruction->inputs[last + 1])
        last++;
    return instruction->inputs[last] ? identity_in_register(flow, instruction->inputs[last])
                                     : flow->count;
}

static void note_division(struct observer *observer, const struct described_instruction *division,
                          uint64_t address)
{
    struct dataflow *flow = &observer->dataflow;
    uint32_t divisor = division->divisor ? identity_in_register(flow, division->divisor)
                                         : identity_in_memory(flow, address);

    for (size_t i = 0; i < RECENT_DIVISORS; i++) {
        if (flow->divisors[i] == divisor) {
            sighting_of(observer, division->site)->values[OBSERVED_REPEATED_DIVISORS]++;
            return;
        }
    }
    flow->divisors[flow->division_count++ % RECENT_DIVISORS] = divisor;
}

static void write_results(struct observer *observer, const struct waiting *done, uint64_t address,
                          struct value result)
{
    const struct described_instruction *instruction = done->instruction;
    struct dataflow *flow = &observer->dataflow;

    for (size_t i = 0; i < OUTPUTS_MAX && instruction->outputs[i]; i++)
        flow->registers[instruction->outputs[i]] = result;
    if (!instruction->stores || !address)
        return;
    *place_of(flow, address) = (struct stored_value){ address, result };
    const struct replayed *origin = replayed_at(flow, result.origin);
    if (origin && observer->behaviours[done->id].last_step != 0)
        observer->behaviours[origin->id].escapes++;
}

static void retire(struct observer *observer, site_id site, const struct value *result)
{
    struct dataflow *flow = &observer->dataflow;

    if (result->ready >= flow->retired.ready) {
        flow->retired.ready = result->ready;
        flow->retired.producer = result->producer;
    }
    if (result->miss_ready > flow->retired.miss_ready) {
        sighting_of(observer, site)->values[OBSERVED_SERIAL_MISSES]++;
        flow->retired.miss_ready = result->miss_ready;
    }
    flow->retirements[flow->count % REORDER_LENGTH] = flow->retired;
}

uint32_t dataflow_replay(struct observer *observer, instruction_id id, uint64_t address,
                         unsigned irregular_misses)
{
    const struct described_instruction *instruction = &observer->code.instructions[id];
    struct dataflow *flow = &observer->dataflow;
    uint32_t number = ++flow->count;
    const struct value *room = &flow->retirements[number % REORDER_LENGTH];
    enum chain_link load = instruction->loads ? LINK_LOAD : LINK_MOVE;
    struct waiting waiting = {
        .instruction = instruction,
        .id = id,
        .ready = room->ready + typical_latencies[load],
        .miss_ready = MAX(room->miss_ready, flow->miss_floor),
        .cause = { room->producer, id, (uint8_t)load, .awaited_room = true },
    };
    uint32_t address_ready = await_address(flow, &waiting);

    if (irregular_misses) {
        double *values = sighting_of(observer, instruction->site)->values;

        values[OBSERVED_IRREGULAR_MISSES] += irregular_misses;
        values[OBSERVED_DEPENDENT_MISSES] +=
            address_ready > room->miss_ready ? irregular_misses : 0;
        waiting.miss_ready += instruction->loads;
    }
    if (instruction->loads)
        await_line(flow, &waiting, address, irregular_misses > 0);
    await_data(observer, &waiting, address);
    if (is_division(instruction))
        note_division(observer, instruction, address);
    const struct value result = { waiting.ready + typical_latencies[instruction->link],
                                  waiting.miss_ready, number,
                                  is_fp_arithmetic(instruction) ? number : waiting.origin,
                                  identity_of_result(flow, instruction, address) };
    *replayed_at(flow, number) = waiting.cause;
    write_results(observer, &waiting, address, result);
    retire(observer, instruction->site, &result);
    if (instruction->ends_iteration)
        *iteration_end_of(flow, instruction->site) = number;
    return result.miss_ready;
}

/* A segment of the longest path reaches back to an instruction that waited only for room. */
static const struct replayed *earlier_in_segment(struct dataflow *flow, const struct replayed *step)
{
    return step->awaited_room ? NULL : replayed_at(flow, step->awaited);
}

static void count_visits(struct observer *observer, const struct replayed *last)
{
    struct dataflow *flow = &observer->dataflow;

    flow->segment_count++;
    for (const struct replayed *step = last; step; step = earlier_in_segment(flow, step)) {
        struct behaviour *behaviour = &observer->behaviours[step->id];

        if (behaviour->segment != flow->segment_count)
            behaviour->segment_visits = 0;
        behaviour->segment = flow->segment_count;
        behaviour->segment_visits++;
    }
}

static void charge_step(struct observer *observer, const struct replayed *step)
{
    const struct described_instruction *instruction = &observer->code.instructions[step->id];
    struct behaviour *behaviour = &observer->behaviours[step->id];
    double *values = sighting_of(observer, instruction->site)->values;

    if (behaviour->segment_visits == 1) {
        values[OBSERVED_UNREPEATED_CYCLES] +=
            typical_latencies[instruction->link] + typical_latencies[step->memory_link];
        return;
    }
    behaviour->chain_visits++;
    values[OBSERVED_CHAIN + instruction->link] += instruction->link != LINK_MOVE;
    values[OBSERVED_CHAIN + step->memory_link] += step->memory_link != LINK_MOVE;
    values[OBSERVED_CHAIN_IN_MEMORY] += step->awaited_store;
}

void dataflow_end_batch(struct observer *observer)
{
    struct dataflow *flow = &observer->dataflow;

    for (const struct replayed *last = replayed_at(flow, flow->retired.producer); last;) {
        const struct replayed *first = last;

        count_visits(observer, last);
        for (const struct replayed *step = last; step; step = earlier_in_segment(flow, step)) {
            charge_step(observer, step);
            first = step;
        }
        last = replayed_at(flow, first->awaited);
    }
    flow->batch_start = flow->count;
}
