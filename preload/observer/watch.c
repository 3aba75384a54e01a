#include "preload/observer/watch.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "preload/ledger/writer.h"
#include "preload/observer/state.h"

#define FIRST_LOOK_NS (3 * NS_PER_MS) /* of a site's own time, outside windows */
/* Any sooner, a window would be cut short for its credit before it has seen the last cache. */
#define CLOSER_LOOK_NS (40 * NS_PER_MS)
#define MARK_SPACING_NS (12 * NS_PER_MS)
#define MARK_SPACING_MAX_NS (72 * NS_PER_MS)
#define REPEAT_SPACING_MIN_NS (200 * NS_PER_MS)
#define REPEAT_SPACING_MAX_NS (2 * NS_PER_S)
#define CREDIT_MIN_NS (4 * NS_PER_MS)

/* A site needs one part in so many of its thread's time to get a window of its own, and to get it
 * at once. */
enum { NOTABLE_PARTS = 400, URGENT_PARTS = 50 };

/* After this many windows that saw so many of its instructions, a site has had its turn. */
enum { FAIR_LOOKS_MAX = 2, FAIR_LOOK_INSTRUCTIONS = 100000 };

/* Factors by which a pace changes. */
#define CERTAIN_PHASE_FACTOR 4.0
#define NEW_PHASE_FACTOR 1.8
#define POSSIBLE_PHASE_FACTOR 1.25

/* So few misses cannot be a cause, wherever they go. */
#define COLD_LINES_PER_INSTRUCTION_MAX 0.0005

enum { FAR_SPAN_FACTOR = 8 }; /* of the size of L2 */

/* Fewer instructions are not taken to stand for a site. */
enum { TRAFFIC_INSTRUCTIONS_MIN = 10000, FLOW_INSTRUCTIONS_MIN = 1000 };

static struct progress progress_of(const struct watch *watch)
{
    return (struct progress){ watch->row->totals.time_ns, instructions_of(watch->row->operations) };
}

static uint64_t measured_ns(const struct watch *watch)
{
    return watch->row->totals.time_ns - MIN(watch->credited_ns, watch->row->totals.time_ns);
}

/* 0 if it is not known. */
static double pace_between(struct progress from, struct progress to)
{
    return to.instructions > from.instructions && to.time_ns > from.time_ns
               ? (double)(to.time_ns - from.time_ns) / (double)(to.instructions - from.instructions)
               : 0;
}

struct watch *watches_find(struct watches *watches, struct row_table *rows, site_id site)
{
    struct ledger_row *row = rows->sites[site].is_waiting ? NULL : rows_at_site(rows, site);

    if (!row)
        return NULL;
    if (row->watch - 1 < watches->count && watches->items[row->watch - 1].row == row)
        return &watches->items[row->watch - 1];
    if (row->calls < 2 || watches->count == WATCH_CAPACITY)
        return NULL;
    struct watch *watch = &watches->items[watches->count++];
    *watch = (struct watch){ .row = row, .site = site };
    row->watch = watches->count;
    return watch;
}

static void publish(const struct watch *watch)
{
    struct ledger_row *row = watch->row;
    struct observation *published = ledger_observation_of(row);
    uint64_t instructions = progress_of(watch).instructions;

    if (!published || instructions == 0)
        return;
    ledger_entry_begin_change(&row->entry);
    *published = watch->newest;
    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++) {
        uint64_t since = instructions - watch->newest_from[observed_group_of(observed)];

        published->values[observed] = (float)((watch->earlier_sums[observed] +
                                               watch->newest.values[observed] * (double)since) /
                                              (double)instructions);
    }
    ledger_entry_end_change(&row->entry);
}

/* Samples fall on a site by chance if it takes turns with others, so its pace then needs more. */
static uint64_t mark_spacing_ns(const struct watch *watch, uint64_t own_ns, uint64_t now_ns)
{
    double share = MIN((double)own_ns / (double)MAX(now_ns - watch->marked_ns, 1), 1);

    if (watch->newer_mark.time_ns == 0)
        return MARK_SPACING_NS;
    return MARK_SPACING_MAX_NS - (uint64_t)(share * (MARK_SPACING_MAX_NS - MARK_SPACING_NS));
}

void watch_update(struct watch *watch, uint64_t now_ns)
{
    struct progress now = progress_of(watch);
    uint64_t own_ns = now.time_ns - watch->newer_mark.time_ns;

    if (own_ns < mark_spacing_ns(watch, own_ns, now_ns))
        return;
    watch->marked_ns = now_ns;
    watch->older_mark = watch->newer_mark;
    watch->newer_mark = now;
    if (watch->newest.windows > 1)
        publish(watch);
}

static bool differ_by(double a, double b, double factor)
{
    return a > factor * b || b > factor * a;
}

static bool pace_has_changed(const struct watch *watch, double factor)
{
    double pace_ns = pace_between(watch->older_mark, watch->newer_mark);

    return pace_ns > 0 && differ_by(pace_ns, watch->observed_pace_ns, factor);
}

static bool has_had_a_look(const struct watch *watch)
{
    return observation_knows(&watch->newest, GROUP_FLOW) &&
           observation_knows(&watch->newest, GROUP_TRAFFIC);
}

enum urgency watch_urgency(const struct watch *watch, uint64_t thread_age_ns)
{
    uint64_t all_ns = measured_ns(watch), since_ns = all_ns - MIN(watch->measured_ns, all_ns);
    uint64_t own_ns = all_ns - MIN(watch->row->totals.kernel_ns, all_ns);

    /* The kernel is then the cause, and a window would take its time for the site's own. */
    if (own_ns < all_ns / 2)
        return URGENCY_NONE;
    if (own_ns < MAX(FIRST_LOOK_NS, thread_age_ns / NOTABLE_PARTS) || watch_is_overdrawn(watch))
        return URGENCY_NONE;
    if (!has_had_a_look(watch) && since_ns < watch->measured_ns)
        return URGENCY_NONE;
    if (!has_had_a_look(watch))
        return own_ns >= thread_age_ns / URGENT_PARTS && watch->fair_looks < FAIR_LOOKS_MAX
                   ? URGENCY_FIRST
                   : URGENCY_MINOR;
    if (since_ns >= 2 * MARK_SPACING_NS && pace_has_changed(watch, CERTAIN_PHASE_FACTOR))
        return URGENCY_FIRST;
    /* A busy machine can change a pace too, so such looks get rarer. */
    if (since_ns >= (watch->newest.windows + 1) * MARK_SPACING_NS &&
        pace_has_changed(watch, NEW_PHASE_FACTOR))
        return URGENCY_FIRST;
    if (!watch->is_fully_known && since_ns >= MAX(2 * watch->measured_ns, CLOSER_LOOK_NS))
        return URGENCY_CLOSER;
    if (since_ns >= 2 * (watch->newest.windows + 1) * MARK_SPACING_NS &&
        pace_has_changed(watch, POSSIBLE_PHASE_FACTOR))
        return URGENCY_CHECK;
    uint64_t spacing_ns = MIN(MAX(all_ns / 4, REPEAT_SPACING_MIN_NS), REPEAT_SPACING_MAX_NS);
    return since_ns >= spacing_ns ? URGENCY_REPEAT : URGENCY_NONE;
}

void watch_begin_sighting(struct watch *watch, uint32_t window)
{
    watch->window = window;
    /* The shorter stretch is less likely to reach into an earlier phase. */
    bool is_long_enough =
        watch->row->totals.time_ns >= watch->newer_mark.time_ns + MARK_SPACING_NS / 2;
    watch->pace_ns =
        pace_between(is_long_enough ? watch->newer_mark : watch->older_mark, progress_of(watch));
    memset(&watch->sighting, 0, sizeof(watch->sighting));
}

bool watch_is_overdrawn(const struct watch *watch)
{
    return watch->credited_ns > MAX(CREDIT_MIN_NS, measured_ns(watch) / 3);
}

/* Where the behaviour that a window has just seen began, in instructions. If the pace has changed
 * since the last observation, the time in between tells how much of the work had which. */
static uint64_t start_of_phase(const struct watch *watch)
{
    const struct progress now = progress_of(watch), then = watch->observed_at;
    double instructions = (double)(now.instructions - then.instructions), newer = instructions / 2;

    if (watch->pace_ns > 0 && watch->observed_pace_ns > 0 &&
        differ_by(watch->pace_ns, watch->observed_pace_ns, POSSIBLE_PHASE_FACTOR))
        newer = ((double)(now.time_ns - then.time_ns) - watch->observed_pace_ns * instructions) /
                (watch->pace_ns - watch->observed_pace_ns);
    return now.instructions - (uint64_t)MIN(MAX(newer, 0), instructions);
}

/* The first observation also stands for all that came before it. */
static void replace_group(struct watch *watch, enum observed_group group, const double *values)
{
    struct observation *newest = &watch->newest;
    uint64_t from = observation_knows(newest, group) ? start_of_phase(watch) : 0;

    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++) {
        if (observed_group_of(observed) != group)
            continue;
        watch->earlier_sums[observed] +=
            newest->values[observed] * (double)(from - watch->newest_from[group]);
        newest->values[observed] = (float)values[observed];
    }
    watch->newest_from[group] = from;
    newest->known_groups |= 1U << group;
}

/* The means from `least` warmth on. Returns whether they stand for the site. */
static bool mean_traffic(const struct sighting *sighting, enum warmth least, double *means)
{
    double instructions = 0;

    for (enum warmth warmth = least; warmth < WARMTH_COUNT; warmth++)
        instructions += sighting->traffic_instructions[warmth];
    if (instructions < TRAFFIC_INSTRUCTIONS_MIN || instructions < sighting->instructions / 20)
        return false;
    for (enum observed observed = 0; observed < OBSERVED_CHAIN; observed++) {
        means[observed] = 0;
        for (enum warmth warmth = least; warmth < WARMTH_COUNT; warmth++)
            means[observed] += sighting->traffic[warmth][observed] / instructions;
    }
    return true;
}

static double outer_misses(const double *means)
{
    double misses = 0;

    for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++)
        misses += means[OBSERVED_MISSES + PRIVATE_LEVELS * pattern + 1];
    return misses;
}

/* Whether a window that was too short to place its misses agrees with one that was not. */
static bool only_confirms(const struct watch *watch, const double *means)
{
    double known[OBSERVED_CHAIN];

    for (enum observed observed = 0; observed < OBSERVED_CHAIN; observed++)
        known[observed] = watch->newest.values[observed];
    return watch->is_fully_known &&
           !differ_by(outer_misses(means) + COLD_LINES_PER_INSTRUCTION_MAX,
                      outer_misses(known) + COLD_LINES_PER_INSTRUCTION_MAX, 1.5);
}

bool watch_is_confirmed(const struct watch *watch)
{
    double means[OBSERVED_COUNT];

    return watch->newest.known_groups &&
           !differ_by(watch->pace_ns, watch->observed_pace_ns, NEW_PHASE_FACTOR) &&
           mean_traffic(&watch->sighting, WARMTH_PRIVATE, means) && only_confirms(watch, means);
}

/* Before a window has seen as much as L2 holds, a line that is new to it can come from any level.
 * Windows end that soon when their thread keeps calling MPI, or little is left of the budget. But
 * accesses that jump about in far more memory than that do miss. */
static bool has_many_cold_lines(const double *means, const struct culprit *irregular)
{
    bool mostly_jumps =
        means[OBSERVED_MISSES + PRIVATE_LEVELS * MISS_IRREGULAR + 1] > outer_misses(means) / 2;

    return means[OBSERVED_UNPLACED] > COLD_LINES_PER_INSTRUCTION_MAX &&
           !(mostly_jumps && irregular->span > FAR_SPAN_FACTOR * observer_cache_bytes[1]);
}

/* Returns whether it knows the traffic of every level. */
static bool take_traffic(struct watch *watch, bool is_new_phase, const struct culprit *irregular)
{
    double means[OBSERVED_COUNT];
    bool is_warm = mean_traffic(&watch->sighting, WARMTH_ALL, means);
    bool is_seen = is_warm || mean_traffic(&watch->sighting, WARMTH_PRIVATE, means);

    if (!is_seen && (is_new_phase || !observation_knows(&watch->newest, GROUP_TRAFFIC)))
        is_seen = mean_traffic(&watch->sighting, WARMTH_NONE, means) &&
                  !has_many_cold_lines(means, irregular);
    if (!is_seen || (!is_warm && only_confirms(watch, means)))
        return watch->is_fully_known;
    if (watch->is_fully_known)
        watch->fair_looks = 0;
    replace_group(watch, GROUP_TRAFFIC, means);
    return is_warm;
}

static void take_group(struct watch *watch, enum observed_group group, double instructions)
{
    const struct sighting *sighting = &watch->sighting;
    double means[OBSERVED_COUNT];

    for (enum observed observed = 0; observed < OBSERVED_COUNT; observed++)
        means[observed] = MAX(sighting->values[observed], 0) / instructions;
    if (sighting->branch_instructions > 0)
        means[OBSERVED_BRANCH_MISSES] = sighting->branch_misses / sighting->branch_instructions;
    replace_group(watch, group, means);
}

void watch_end_sighting(struct watch *watch, const struct culprit culprits[CULPRIT_COUNT])
{
    const struct sighting *sighting = &watch->sighting;
    bool is_new_phase = watch->observed_pace_ns > 0 && pace_has_changed(watch, NEW_PHASE_FACTOR);
    bool knows_traffic = take_traffic(watch, is_new_phase, &culprits[CULPRIT_IRREGULAR]);

    if (sighting->flow_instructions >= FLOW_INSTRUCTIONS_MIN) {
        take_group(watch, GROUP_FLOW, sighting->flow_instructions);
        for (enum culprit_kind kind = 0; kind < CULPRIT_COUNT; kind++) {
            if (culprits[kind].address)
                watch->newest.culprits[kind] = culprits[kind];
        }
    }
    if (sighting->operand_instructions > 0)
        take_group(watch, GROUP_OPERANDS, sighting->operand_instructions);
    if (sighting->instructions < TRAFFIC_INSTRUCTIONS_MIN && !watch->newest.known_groups)
        return;
    watch->fair_looks += sighting->instructions >= FAIR_LOOK_INSTRUCTIONS;
    watch->is_fully_known =
        (knows_traffic || watch->fair_looks >= FAIR_LOOKS_MAX) && has_had_a_look(watch);
    watch->observed_at = progress_of(watch);
    watch->measured_ns = measured_ns(watch);
    watch->observed_pace_ns = watch->pace_ns;
    watch->newest.windows++;
    publish(watch);
}
