#include "common/counters/meaning.h"

#include <sys/param.h>

#include "common/base/text.h"
#include "common/measurement/isa.h"

enum { DEFAULT_LINE_BYTES = 64, DEFAULT_VECTOR_BITS = 512, SVE_UNIT_BITS = 128, FLOPS_OF_FMA = 2 };

struct bounds {
    uint32_t least, most;
};

static const struct bounds no_bounds = { UINT32_MAX, 0 };

static struct bounds widened(struct bounds a, struct bounds b)
{
    return (struct bounds){ MIN(a.least, b.least), MAX(a.most, b.most) };
}

/* For the fields that hold 0 where there is no range. */
static uint32_t most_if_range(struct bounds bounds)
{
    return bounds.most > bounds.least ? bounds.most : 0;
}

/* 0 if none was declared. */
static uint32_t declared_lane_bits(const struct counter_request *request)
{
    return request->data_types ? 8 * data_type_bytes(__builtin_ctz(request->data_types)) : 0;
}

/* `precision_bits` is an event's own, or 0. */
static struct bounds lane_bits(const struct counter_request *request, uint32_t precision_bits)
{
    uint32_t bits = precision_bits ? precision_bits : declared_lane_bits(request);

    return bits ? (struct bounds){ bits, bits } : (struct bounds){ 32, 64 };
}

static uint32_t isa_bits(const struct counter_planner *planner, enum isa isa)
{
    int bytes = isa_vector_bytes(isa);

    if (bytes == WIDTH_OF_ELEMENT)
        return WIDTH_SCALAR_BITS;
    if (bytes == WIDTH_SET_BY_CPU)
        return MAX(planner->sve_bits, SVE_UNIT_BITS);
    return 8 * (uint32_t)bytes;
}

static struct bounds operand_bits(uint32_t width_bits, struct bounds lane)
{
    return width_bits == WIDTH_SCALAR_BITS ? lane : (struct bounds){ width_bits, width_bits };
}

/* Those of the declared ISAs. Without any, from one lane to the CPU's widest. */
static struct bounds possible_operand_bits(const struct counter_planner *planner)
{
    struct bounds lane = lane_bits(&planner->request, 0), bits = no_bounds;
    uint32_t vector_bits = planner->recipe->vector_bits ?: DEFAULT_VECTOR_BITS;

    if (!planner->request.isas)
        return (struct bounds){ lane.least, MAX(vector_bits, planner->sve_bits) };
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (planner->request.isas & 1U << isa)
            bits = widened(bits, operand_bits(isa_bits(planner, isa), lane));
    }
    return bits;
}

static bool has_declared_precision(const struct counter_request *request,
                                   const struct recipe_event *entry)
{
    bool names_precision = request->data_types & (1U << TYPE_F32 | 1U << TYPE_F64);

    return !names_precision || !entry->precision_bits ||
           entry->precision_bits == declared_lane_bits(request);
}

bool entry_matches_declaration(const struct counter_planner *planner,
                               const struct recipe_event *entry)
{
    const struct counter_request *request = &planner->request;
    bool has_width = !request->isas || !entry->width_bits;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        has_width |= (request->isas & 1U << isa) && isa_bits(planner, isa) == entry->width_bits;
    return has_width && has_declared_precision(request, entry);
}

bool entry_includes(const struct recipe_event *shared, const struct recipe_event *entry)
{
    return (uint8_t)shared->code == (uint8_t)entry->code && (entry->code & ~shared->code) == 0;
}

/* A declared precision settles the width, but not the weight: FLOPs never rest on it. */
static void describe_shared(const struct counter_planner *planner,
                            const struct recipe_event *shared, struct event *event)
{
    struct bounds weight = no_bounds, width = no_bounds;

    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        struct bounds lane = lane_bits(&planner->request, entry->precision_bits);

        if ((entry->flags & RECIPE_SHARED) || !entry_includes(shared, entry))
            continue;
        event->is_estimate |= (entry->flags & RECIPE_ESTIMATE) != 0;
        weight = widened(weight, (struct bounds){ entry->weight, entry->weight });
        if (has_declared_precision(&planner->request, entry))
            width = widened(width, operand_bits(entry->width_bits, lane));
    }
    weight.most = MAX(weight.most, (uint32_t)shared->most_weight);
    event->weight = (int32_t)weight.least;
    event->most_weight = (int32_t)most_if_range(weight);
    event->width_bits = width.most ? width.least : 0;
    event->most_width_bits = most_if_range(width);
}

/* With the type and the width known, an instruction is taken for one operation on each lane.
 * Otherwise only the extremes are certain: it is no arithmetic at all, or an FMA on the most lanes.
 */
static void describe_instructions(const struct counter_planner *planner,
                                  const struct recipe_event *entry, struct event *event)
{
    struct bounds lane = lane_bits(&planner->request, entry->precision_bits);
    struct bounds width =
        entry->width_bits ? operand_bits(entry->width_bits, lane) : possible_operand_bits(planner);
    int32_t lanes = entry->width_bits == WIDTH_SCALAR_BITS ? 1 : (int32_t)(width.most / lane.least);

    if (most_if_range(lane) || most_if_range(width)) {
        event->most_weight = entry->weight * lanes * FLOPS_OF_FMA;
        event->weight = 0;
    } else {
        event->weight = entry->weight * lanes;
    }
    /* What it counts is not only arithmetic, so says nothing of the operands of that. */
    event->width_bits = event->most_width_bits = 0;
}

struct event entry_meaning(const struct counter_planner *planner, const struct recipe_event *entry)
{
    struct bounds width =
        operand_bits(entry->width_bits, lane_bits(&planner->request, entry->precision_bits));
    struct event event = {
        .role = entry->role,
        .weight = entry->weight,
        .precision_bits = entry->precision_bits,
        .width_bits = width.least,
        .most_width_bits = most_if_range(width),
        .is_estimate = entry->flags & RECIPE_ESTIMATE,
        .omits_prefetches = entry->flags & RECIPE_OMITS_PREFETCHES,
    };

    text_copy(event.name, sizeof(event.name), entry->name);
    if (entry->flags & RECIPE_SHARED)
        describe_shared(planner, entry, &event);
    if (entry->flags & RECIPE_PER_LANE)
        describe_instructions(planner, entry, &event);
    if (entry->flags & RECIPE_PER_128_BITS)
        event.weight *= (int32_t)(MAX(planner->sve_bits, SVE_UNIT_BITS) / SVE_UNIT_BITS);
    if (event_counts_misses(&event))
        event.weight *= (int32_t)(planner->recipe->line_bytes ?: DEFAULT_LINE_BYTES);
    return event;
}

struct event_set declared_event_set(const struct counter_planner *planner)
{
    const struct recipe *recipe = planner->recipe;
    struct bounds bits = possible_operand_bits(planner);
    struct event_set set = { .widest_access_bits = recipe->widest_access_bits,
                             .declared_precision_bits = declared_lane_bits(&planner->request) };

    bits.least = event_set_access_bits(&set, bits.least);
    bits.most = event_set_access_bits(&set, bits.most);
    if (recipe->whole_access_bits)
        bits.least = MIN(bits.least, recipe->whole_access_bits);
    set.assumed_access_bits = bits.least;
    set.most_access_bits = most_if_range(bits);
    return set;
}
