#include "common/counters/plan.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/counters/meaning.h"
#include "common/measurement/metrics.h"

struct selection {
    const struct recipe_event *entries[EVENT_MAX];
    uint8_t passes[EVENT_MAX];
    size_t count;
    uint32_t pass_count;
};

/* The order in which roles get counters. The first two are the roofline itself. */
enum { TIER_ESSENTIAL, TIER_OPERANDS, TIER_LAST = 4 };
static const unsigned tiers[EVENT_ROLE_COUNT] = {
    [EVENT_OPERANDS] = TIER_OPERANDS,
    [EVENT_L1_MISSES] = 2,
    [EVENT_L2_MISSES] = 3,
    [EVENT_L3_MISSES] = TIER_LAST,
};

static bool role_is_needed(const struct counter_planner *planner, enum event_role role)
{
    if (role == EVENT_OPERANDS)
        return declared_event_set(planner).most_access_bits != 0;
    if (role == EVENT_L1_MISSES)
        return planner->request.metrics != 0;
    if (role == EVENT_L2_MISSES || role == EVENT_L3_MISSES)
        return planner->request.metrics & 1U << METRIC_CACHE_RESIDENCY;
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
        ranks[role] = role_is_needed(planner, role) ? choose_rank(planner, role) : UINT32_MAX;
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        if ((entry->flags & (RECIPE_SHARED | RECIPE_IF_ROOM)) || entry->rank != ranks[entry->role])
            continue;
        if (!planner->request.keeps_all_kinds && !entry_matches_declaration(planner, entry))
            narrowed |= entry->role == EVENT_FLOPS;
        else if (wanted->count < EVENT_MAX)
            wanted->entries[wanted->count++] = entry;
    }
    return narrowed;
}

/* Puts `shared` in the place of the events that it includes, if that saves a counter. */
static void share_counter(struct selection *selection, const struct recipe_event *shared)
{
    struct selection result = { 0 };
    size_t included = 0;

    for (size_t i = 0; i < selection->count; i++) {
        if (!entry_includes(shared, selection->entries[i]))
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

static bool is_harmless_to_share(const struct counter_planner *planner,
                                 const struct recipe_event *entry)
{
    if (!(entry->flags & RECIPE_SHARED))
        return false;
    const struct event event = entry_meaning(planner, entry);
    return !event.most_weight && !event.most_width_bits;
}

/* Counters are shared only where that saves a pass and makes no number a range. */
static struct selection fit_into_passes(const struct counter_planner *planner,
                                        struct selection best)
{
    struct selection trial = best;

    assign_passes(planner, &best, TIER_LAST, PASS_MAX);
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        if (!is_harmless_to_share(planner, entry))
            continue;
        share_counter(&trial, entry);
        assign_passes(planner, &trial, TIER_LAST, PASS_MAX);
        if (trial.pass_count < best.pass_count)
            best = trial;
    }
    return best;
}

/* Shares as few counters as it must. Returns whether all events up to that tier then fit. */
static bool fits_by_sharing(const struct counter_planner *planner, struct selection *trial,
                            unsigned last_tier, bool may_give_ranges)
{
    if (assign_passes(planner, trial, last_tier, 1) == 0)
        return true;
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        size_t count = trial->count;

        if (may_give_ranges ? entry->flags & RECIPE_SHARED : is_harmless_to_share(planner, entry))
            share_counter(trial, entry);
        if (trial->count < count && assign_passes(planner, trial, last_tier, 1) == 0)
            return true;
    }
    return false;
}

/* The misses are given up before FLOPs or bytes become a range, since the metrics need plain bytes.
 */
static struct selection fit_into_one_pass(const struct counter_planner *planner,
                                          const struct selection *wanted)
{
    struct selection trial;

    for (unsigned tier = TIER_LAST; tier >= TIER_OPERANDS; tier--) {
        trial = *wanted;
        if (fits_by_sharing(planner, &trial, tier, false))
            return trial;
    }
    trial = *wanted;
    if (fits_by_sharing(planner, &trial, TIER_OPERANDS, true))
        return trial;
    trial = *wanted;
    fits_by_sharing(planner, &trial, TIER_ESSENTIAL, true);
    return trial;
}

static void add_corrections(const struct counter_planner *planner, struct selection *selection)
{
    for (const struct recipe_event *entry = planner->recipe->events; entry->name; entry++) {
        size_t index = selection->count;
        uint8_t pass = 0;

        if (!(entry->flags & RECIPE_IF_ROOM) || index == EVENT_MAX)
            continue;
        selection->entries[index] = entry;
        while (pass < selection->pass_count && !fits_in_pass(planner, selection, index, pass))
            pass++;
        if (pass < selection->pass_count)
            selection->passes[selection->count++] = pass;
    }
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
    add_corrections(planner, &chosen);
    *plan = (struct counter_plan){ .set = declared_event_set(planner) };
    plan->set.count = chosen.count;
    plan->set.pass_count = chosen.pass_count;
    plan->set.misses_flop_kinds = narrowed || planner->recipe->misses_flop_kinds;
    for (size_t i = 0; i < chosen.count; i++) {
        plan->entries[i] = chosen.entries[i];
        plan->set.events[i] = entry_meaning(planner, chosen.entries[i]);
        plan->set.events[i].pass = chosen.passes[i];
        any_counts |= chosen.passes[i] != PASS_DROPPED;
    }
    return any_counts ? 0 : -ENODEV;
}

const char *counter_plan_flaw(const struct counter_plan *plan, uint32_t metrics)
{
    const struct event_set *set = &plan->set;
    bool shares_weights = false, shares_widths = false, lacks_precision = false;
    bool counts_misses = false;

    for (const struct event *event = set->events; event < set->events + set->count; event++) {
        if (event->pass == PASS_DROPPED)
            return "some of its events do not fit the counters in one run; give --merge-runs";
        shares_weights |= event->most_weight != 0;
        shares_widths |= event->most_width_bits != 0;
        lacks_precision |= event->role == EVENT_FLOPS && !event->precision_bits;
        counts_misses |= event_counts_misses(event);
    }
    if (set->misses_flop_kinds)
        return "some kinds of FLOP would go uncounted; use --backend dbi";
    if (shares_weights)
        return "there are too few counters to tell all kinds of FLOP and access apart in one run; "
               "give --merge-runs";
    if (!event_set_counts_widths(set) && set->most_access_bits)
        return "the width of an access would be a guess; give one --isa, and --data-type";
    if (lacks_precision && !set->declared_precision_bits)
        return "the precision of the FLOPs would be a guess; give --data-type";
    if (shares_widths)
        return "there are too few counters to tell all operand widths apart in one run; give "
               "--merge-runs";
    if (metrics && !counts_misses)
        return "this CPU has no events for --metrics; use --backend dbi";
    return NULL;
}
