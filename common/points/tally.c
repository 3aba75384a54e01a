#include "common/points/tally.h"

#include "common/base/clock.h"
#include <sys/param.h>

/* Up to this share of a point's time may be overhead, or uncounted, before its numbers mislead. */
#define TOLERATED_SHARE 0.10

/* The kernel's two clocks for a counter can differ by this much without any sharing. */
#define UNSHARED_SLACK 0.001

/* A number that is known to within this share either way is given plainly. */
#define NEGLIGIBLE_MARGIN 0.005

/* Threads that sleep must not outvote the one that works, on how much went uncounted. */
#define IDLE_WEIGHT 0.01

static void add_derived(struct tally *tally, const struct derived *addend)
{
    struct derived *sum = &tally->sum;

    if (tally->counted_rows++ == 0) {
        *sum = *addend;
        return;
    }
    sum->flops += addend->flops;
    sum->bytes += addend->bytes;
    sum->flops_margin += addend->flops_margin;
    sum->bytes_margin += addend->bytes_margin;
    sum->flops_f32 += addend->flops_f32;
    sum->flops_f64 += addend->flops_f64;
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        sum->mix[part] += addend->mix[part];
    sum->quality |= addend->quality;
    sum->may_miss_all_flops |= addend->may_miss_all_flops;
    cache_traffic_add(&sum->traffic, &addend->traffic);
}

static void add_other_precisions(struct tally *tally, const struct event_set *events,
                                 const uint64_t *counts)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];

        if (event->role == EVENT_FLOPS && event->precision_bits == 16)
            tally->flops_16_bit += (double)counts[i] * event->weight;
        if (event->role == EVENT_FLOPS && event->precision_bits == 80)
            tally->flops_x87 += (double)counts[i] * event->weight;
    }
}

static uint32_t main_precision_bits(const struct tally *tally)
{
    const struct derived *sum = &tally->sum;
    double usual = fmax(sum->flops_f32, sum->flops_f64);

    if (tally->flops_x87 > fmax(usual, tally->flops_16_bit))
        return 80;
    if (tally->flops_16_bit > usual)
        return 16;
    if (sum->flops_f32 > sum->flops_f64)
        return 32;
    return sum->flops_f64 > 0 ? 64 : 0;
}

double tally_add_counts(struct tally *tally, const struct event_set *events, const uint64_t *counts,
                        struct point *point)
{
    struct derived derived = derive(events, counts, tally->passes);

    if (!point->events)
        point->events = events;
    tally->events_differ |= !event_sets_equal(events, point->events);
    for (size_t i = 0; i < events->count; i++)
        point->counts[i] += counts[i];
    add_derived(tally, &derived);
    add_other_precisions(tally, events, counts);
    return derived.flops;
}

void tally_add_time(struct tally *tally, const struct run_row *timed)
{
    const struct event_set *events = timed->process->info.events;

    tally->timed_ns += (double)timed->row.totals.time_ns;
    tally->overhead_ns += (double)timed->row.totals.overhead_ps / 1000;
    tally->timed_a_simulation |= event_set_is_simulated(events);
    time_coverage_add(&tally->coverage, timed);
}

double tally_add(struct tally *tally, const struct merged_row *merged_row, struct point *point)
{
    const struct kept_row *row = &merged_row->counted->row;
    const struct event_set *events = merged_row->counted->process->info.events;
    bool is_idle = row->kind == ROW_WHOLE && row->busy_cores == 0;
    double time_ns = (double)row->totals.time_ns * (is_idle ? IDLE_WEIGHT : 1);

    tally_add_time(tally, merged_row->timed);
    if (events->count == 0) {
        tally->uncounted_ns += time_ns;
        return 0;
    }
    tally->uncounted_ns += time_ns * merged_row->uncounted_share;
    tally->counted_ns += time_ns * (1 - merged_row->uncounted_share);
    tally->scaled_ns += time_ns * merged_row->scaled_share;
    return tally_add_counts(tally, events, merged_row->counts, point);
}

/* Processes that share a CPU do not start at once, and each leaves its own translation out of its
 * time while the others run. So together they can need longer than the slowest. */
static void lengthen_to_all_turns(struct point *point, double lifetime_s)
{
    if (point->hosts != 1 || !point_is_oversubscribed(point))
        return;
    double turns_s = point_shared_cpu_seconds(point);
    if (turns_s > point->runtime_s && turns_s <= lifetime_s)
        point->runtime_s = turns_s;
}

/* A short burst can pass a quota, and an affinity can have been wider earlier. What the threads are
 * seen to have used, they could use. */
static void raise_to_cpus_used(struct point *point)
{
    double used = point->cpu_s / MAX(point->hosts, 1) / point->runtime_s;

    if (point->usable.cpus == 0 || !(used > point->usable.cpus * (1 + TOLERATED_SHARE)))
        return;
    point->usable.cores *= used / point->usable.cpus;
    point->usable.cpus = used;
}

void tally_set_times(const struct tally *tally, struct span *spans, size_t count,
                     struct point *point)
{
    time_parts_share_out(spans, count, &tally->coverage, point->time_parts);
    struct occupancy occupancy = spans_occupancy(spans, count);
    point->hosts = occupancy.hosts;
    point->busy_threads = occupancy.busy_cores;
    point->runtime_s = (double)spans_elapsed_ns(spans, count) / (double)NS_PER_S;
    point->usable = occupancy.usable;
    if (tally->coverage.is_cpu_time || !isnan(point->time_parts[TIME_OFF_CPU]))
        point->cpu_s = tally->coverage.cpu_ns / (double)NS_PER_S;
    if (!tally->coverage.is_cpu_time) {
        lengthen_to_all_turns(point, (double)spans_lifetime_ns(spans, count) / (double)NS_PER_S);
        raise_to_cpus_used(point);
    }
    time_parts_scale(point->time_parts, point->runtime_s);
}

static void set_overhead(const struct tally *tally, struct point *point)
{
    point->overhead_s = NAN;
    /* What a simulation costs is not in the estimate. */
    if (tally->timed_a_simulation) {
        point->quality |= QUALITY_TIME_INFLATED;
    } else if (tally->timed_ns > 0 &&
               tally->overhead_ns > TOLERATED_SHARE * (tally->timed_ns - tally->overhead_ns)) {
        point->quality |= QUALITY_TIME_INFLATED;
        point->overhead_s = point->runtime_s * fmin(tally->overhead_ns / tally->timed_ns, 1);
    }
}

/* These two return `quality` with the words that describe the number as they set it. */
static uint32_t set_flops(const struct derived *sum, uint32_t quality, struct point *point)
{
    point->flops = NAN;
    if (quality & QUALITY_FLOPS_MISSING)
        return quality & ~QUALITY_FLOPS_ESTIMATED;
    if (sum->flops_margin > NEGLIGIBLE_MARGIN * sum->flops) {
        point->flops_range =
            (struct value_range){ sum->flops - sum->flops_margin, sum->flops + sum->flops_margin };
        return quality | QUALITY_FLOPS_RANGE;
    }
    point->flops = sum->flops;
    return sum->flops_margin > 0 ? quality | QUALITY_FLOPS_ESTIMATED : quality;
}

static uint32_t set_bytes(const struct derived *sum, uint32_t quality, struct point *point)
{
    const uint32_t of_plain_bytes =
        QUALITY_BYTES_ESTIMATED | QUALITY_SIMULATED | QUALITY_MISSES_LOW;

    point->bytes = NAN;
    if (quality & QUALITY_BYTES_MISSING)
        return quality & ~of_plain_bytes;
    if (sum->bytes_margin > NEGLIGIBLE_MARGIN * sum->bytes) {
        point->bytes_range =
            (struct value_range){ sum->bytes - sum->bytes_margin, sum->bytes + sum->bytes_margin };
        return (quality & ~of_plain_bytes) | QUALITY_BYTES_RANGE;
    }
    point->bytes = sum->bytes;
    point->traffic = sum->traffic;
    return quality;
}

void tally_set_counts(const struct tally *tally, struct point *point)
{
    const struct derived *sum = &tally->sum;
    bool too_little_counted =
        tally->counted_ns == 0 ||
        tally->uncounted_ns > TOLERATED_SHARE * (tally->counted_ns + tally->uncounted_ns);
    uint32_t quality = sum->quality;

    /* No FLOPs at all most likely means that they were of the kinds that have no event. */
    if (sum->may_miss_all_flops && sum->flops == 0)
        quality |= QUALITY_FLOPS_MISSING;
    if (tally->counted_ns > 0 && tally->uncounted_ns > 0)
        quality |= QUALITY_PARTIAL;
    if (tally->scaled_ns > UNSHARED_SLACK * tally->counted_ns)
        quality |= QUALITY_MULTIPLEXED;
    set_overhead(tally, point);
    if (too_little_counted)
        quality |= QUALITY_FLOPS_MISSING | QUALITY_BYTES_MISSING;
    if (too_little_counted || tally->events_differ)
        point->events = NULL;

    quality = set_flops(sum, quality, point);
    quality = set_bytes(sum, quality, point);
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point->mix[part] =
            point_ratio(sum->mix[part], part < MIX_LOADS ? point->flops : point->bytes);
    point->precision_bits = main_precision_bits(tally);
    point->quality |= quality;
}
