#include "common/counters/plan.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/isa.h"
#include "common/measurement/metrics.h"

enum { DEFAULT_ELEMENT_BITS = 64, DEFAULT_LINE_BYTES = 64 };

struct selection {
    const struct recipe_event *entries[EVENT_MAX];
    uint8_t passes[EVENT_MAX];
    size_t count;
    uint32_t pass_count;
};

/* The order in which roles get counters. The first is the roofline itself. */
enum { TIER_ESSENTIAL, TIER_LAST = 4 };
static const unsigned tiers[EVENT_ROLE_COUNT] = {
    [EVENT_L1_MISSES] = 1,
    [EVENT_OPERANDS] = 2,
    [EVENT_L2_MISSES] = 3,
    [EVENT_L3_MISSES] = TIER_LAST,
};

/* 0 if none was declared. */
static uint32_t declared_element_bits(const struct counter_request *request)
{
    return request->data_types ? 8 * data_type_bytes(__builtin_ctz(request->data_types)) : 0;
}

static uint32_t element_bits(const struct counter_request *request)
{
    return declared_element_bits(request) ?: DEFAULT_ELEMENT_BITS;
}

static uint32_t isa_bits(const struct counter_planner *planner, enum isa isa)
{
    int bytes = isa_vector_bytes(isa);

    if (bytes == WIDTH_OF_ELEMENT)
        return WIDTH_SCALAR_BITS;
    if (bytes == WIDTH_SET_BY_CPU)
        return MAX(planner->sve_bits, 128);
    return 8 * (uint32_t)bytes;
}

/* The mean operand width of the declared ISAs: the widest would overstate mixed code. */
static uint32_t declared_operand_bits(const struct counter_planner *planner)
{
    uint32_t sum = 0, count = 0;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        uint32_t bits = isa_bits(planner, isa);

        if (planner->request.isas & 1U << isa) {
            sum += bits == WIDTH_SCALAR_BITS ? element_bits(&planner->request) : bits;
            count++;
        }
    }
    return count ? sum / count : element_bits(&planner->request);
}

static bool matches_declaration(const struct counter_planner *planner,
                                const struct recipe_event *entry)
{
    const struct counter_request *request = &planner->request;
    bool has_width = !request->isas || !entry->width_bits;

    for (enum isa isa = 0; isa < ISA_COUNT; isa++)
        has_width |= (request->isas & 1U << isa) && isa_bits(planner, isa) == entry->width_bits;
    bool names_precision = request->data_types & (1U << TYPE_F32 | 1U << TYPE_F64);
    return has_width && (!names_precision || !entry->precision_bits ||
                         entry->precision_bits == declared_element_bits(request));
}

static bool role_is_needed(const struct counter_request *request, enum event_role role)
{
    if (role == EVENT_L1_MISSES)
        return request->metrics != 0;
    if (role == EVENT_L2_MISSES || role == EVENT_L3_MISSES)
        return request->metrics & 1U << METRIC_CACHE_RESIDENCY;
    return true;
}

static bool rank_works(const struct counter_planner *planner, enum event_role role, unsigned rank)
{
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        if (entry->role == role && entry->rank == rank &&
            !planner->fits(&entry, 1, planner->context))
            return false;
    }
    return true;
}

/* The lowest rank whose events all work; if there is none, the highest. */
static unsigned choose_rank(const struct counter_planner *planner, enum event_role role)
{
    unsigned rank = 0, highest = 0;

    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++)
        highest = MAX(highest, entry->role == role ? entry->rank : 0);
    while (rank < highest && !rank_works(planner, role, rank))
        rank++;
    return rank;
}

/* Returns whether the declaration left out an event that counts FLOPs. */
static bool select_wanted(const struct counter_planner *planner, struct selection *wanted)
{
    unsigned ranks[EVENT_ROLE_COUNT];
    bool narrowed = false;

    for (enum event_role role = 0; role < EVENT_ROLE_COUNT; role++)
        ranks[role] =
            role_is_needed(&planner->request, role) ? choose_rank(planner, role) : UINT32_MAX;
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        if ((entry->flags & RECIPE_SHARED) || entry->rank != ranks[entry->role])
            continue;
        if (!matches_declaration(planner, entry))
            narrowed |= entry->role == EVENT_FLOPS;
        else if (wanted->count < EVENT_MAX)
            wanted->entries[wanted->count++] = entry;
    }
    return narrowed;
}

static bool includes(const struct recipe_event *shared, const struct recipe_event *entry)
{
    return (uint8_t)shared->code == (uint8_t)entry->code && (entry->code & ~shared->code) == 0;
}

/* Puts `shared` in the place of the events that it includes, if that saves a counter. */
static void share_counter(struct selection *selection, const struct recipe_event *shared)
{
    struct selection result = { 0 };
    size_t included = 0;

    for (size_t i = 0; i < selection->count; i++) {
        if (!includes(shared, selection->entries[i]))
            result.entries[result.count++] = selection->entries[i];
        else if (included++ == 0)
            result.entries[result.count++] = shared;
    }
    if (included > 1)
        *selection = result;
}

static bool fits_in_pass(const struct counter_planner *planner, const struct selection *selection,
                         size_t candidate, uint8_t pass)
{
    const struct recipe_event *group[EVENT_MAX];
    size_t count = 0;

    for (size_t i = 0; i < candidate; i++) {
        if (selection->passes[i] == pass)
            group[count++] = selection->entries[i];
    }
    group[count++] = selection->entries[candidate];
    return planner->fits(group, count, planner->context);
}

/* Puts each event up to `last_tier` in the first pass with room, and drops the others. Returns how
 * many found no room. The essential events come first in a recipe, so they are served first. */
static size_t assign_passes(const struct counter_planner *planner, struct selection *selection,
                            unsigned last_tier, uint32_t most_passes)
{
    size_t left_over = 0;

    selection->pass_count = 1;
    for (size_t i = 0; i < selection->count; i++) {
        uint32_t limit = MIN(selection->pass_count + 1, most_passes);
        uint8_t pass = 0;

        selection->passes[i] = PASS_DROPPED;
        if (tiers[selection->entries[i]->role] > last_tier)
            continue;
        while (pass < limit && !fits_in_pass(planner, selection, i, pass))
            pass++;
        if (pass == limit) {
            left_over++;
            continue;
        }
        selection->passes[i] = pass;
        selection->pass_count = MAX(selection->pass_count, pass + 1U);
    }
    return left_over;
}

/* Counters are shared only where that saves a pass and costs no accuracy. */
static struct selection fit_into_passes(const struct counter_planner *planner,
                                        struct selection best)
{
    struct selection trial = best;

    assign_passes(planner, &best, TIER_LAST, PASS_MAX);
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        if ((entry->flags & (RECIPE_SHARED | RECIPE_LOSES_WIDTH)) != RECIPE_SHARED)
            continue;
        share_counter(&trial, entry);
        assign_passes(planner, &trial, TIER_LAST, PASS_MAX);
        if (trial.pass_count < best.pass_count)
            best = trial;
    }
    return best;
}

/* Shares as few counters as it must, and gives up a tier only when sharing all is not enough. */
static struct selection fit_into_one_pass(const struct counter_planner *planner,
                                          const struct selection *wanted)
{
    struct selection trial;

    for (unsigned tier = TIER_LAST + 1; tier-- > TIER_ESSENTIAL;) {
        trial = *wanted;
        if (assign_passes(planner, &trial, tier, 1) == 0)
            return trial;
        for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
            if (!(entry->flags & RECIPE_SHARED))
                continue;
            share_counter(&trial, entry);
            if (assign_passes(planner, &trial, tier, 1) == 0)
                return trial;
        }
    }
    return trial;
}

static struct event describe(const struct counter_planner *planner,
                             const struct recipe_event *entry)
{
    uint32_t lane_bits = entry->precision_bits ?: element_bits(&planner->request);
    uint32_t width_bits = entry->width_bits == WIDTH_SCALAR_BITS ? lane_bits : entry->width_bits;
    struct event event = {
        .role = entry->role,
        .weight = entry->weight,
        .precision_bits = entry->precision_bits,
        .width_bits = width_bits,
        .is_estimate = entry->flags & RECIPE_ESTIMATE,
    };

    text_copy(event.name, sizeof(event.name), entry->name);
    if (entry->flags & RECIPE_PER_LANE) {
        event.weight *= (int32_t)((width_bits ?: declared_operand_bits(planner)) / lane_bits);
        event.width_bits = 0; /* what it counts is not only arithmetic, so says nothing of that */
    }
    if (entry->flags & RECIPE_PER_128_BITS)
        event.weight *= (int32_t)(MAX(planner->sve_bits, 128) / 128);
    if (entry->role == EVENT_L1_MISSES || entry->role == EVENT_L2_MISSES ||
        entry->role == EVENT_L3_MISSES)
        event.weight *= (int32_t)(planner->recipe->line_bytes ?: DEFAULT_LINE_BYTES);
    return event;
}

static bool selects_role(const struct selection *selection, enum event_role role)
{
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->entries[i]->role == role)
            return true;
    }
    return false;
}

int counter_plan_make(const struct counter_planner *planner, struct counter_plan *plan)
{
    const struct counter_request *request = &planner->request;
    struct selection wanted = { 0 };
    bool narrowed = select_wanted(planner, &wanted), any_counts = false;

    if (narrowed && !selects_role(&wanted, EVENT_FLOPS))
        return -EINVAL;
    struct selection chosen = request->merge_runs ? fit_into_passes(planner, wanted)
                                                  : fit_into_one_pass(planner, &wanted);
    *plan = (struct counter_plan){
        .set = { .count = chosen.count,
                 .pass_count = chosen.pass_count,
                 .misses_flop_kinds = narrowed || planner->recipe->misses_flop_kinds,
                 /* Without a data type the declaration says too little of an access. */
                 .assumed_access_bits =
                     request->data_types ? declared_operand_bits(planner) : DEFAULT_ELEMENT_BITS,
                 .widest_access_bits = planner->recipe->widest_access_bits,
                 .declared_precision_bits = declared_element_bits(request) },
    };
    for (size_t i = 0; i < chosen.count; i++) {
        plan->entries[i] = chosen.entries[i];
        plan->set.events[i] = describe(planner, chosen.entries[i]);
        plan->set.events[i].pass = chosen.passes[i];
        any_counts |= chosen.passes[i] != PASS_DROPPED;
    }
    return any_counts ? 0 : -ENODEV;
}
