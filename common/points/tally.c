#include "common/points/tally.h"

#include "common/base/clock.h"

/* Up to this share of a point's time may be overhead, or uncounted, before its numbers mislead. */
#define TOLERATED_SHARE 0.10

/* The kernel's two clocks for a counter can differ by this much without any sharing. */
#define UNSHARED_SLACK 0.001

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
    sum->flops_f32 += addend->flops_f32;
    sum->flops_f64 += addend->flops_f64;
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        sum->mix[part] += addend->mix[part];
    sum->quality |= addend->quality;
    sum->lacks_flop_events |= addend->lacks_flop_events;
    cache_traffic_add(&sum->traffic, &addend->traffic);
}

double tally_add_counts(struct tally *tally, const struct event_set *events,
                        const uint64_t counts[EVENT_MAX], struct point *point)
{
    struct derived derived = derive(events, counts, tally->passes);

    if (!point->events)
        point->events = events;
    tally->events_differ |= !event_sets_equal(events, point->events);
    for (size_t i = 0; i < events->count; i++)
        point->counts[i] += counts[i];
    add_derived(tally, &derived);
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
    const struct row *row = &merged_row->counted->row;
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

void tally_set_times(const struct tally *tally, struct span *spans, size_t count,
                     struct point *point)
{
    time_parts_share_out(spans, count, &tally->coverage, point->time_parts);
    struct occupancy occupancy = spans_occupancy(spans, count);
    point->hosts = occupancy.hosts;
    point->busy_threads = occupancy.busy_cores;
    point->runtime_s = (double)spans_elapsed_ns(spans, count) / (double)NS_PER_S;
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

void tally_set_counts(const struct tally *tally, struct point *point)
{
    const struct derived *sum = &tally->sum;
    bool too_little_counted =
        tally->counted_ns == 0 ||
        tally->uncounted_ns > TOLERATED_SHARE * (tally->counted_ns + tally->uncounted_ns);
    uint32_t quality = sum->quality;

    /* With events dropped, no FLOPs at all most likely means that theirs were the ones. */
    if (sum->lacks_flop_events && sum->flops == 0)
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

    point->flops = point->bytes = NAN;
    if (quality & QUALITY_FLOPS_MISSING)
        quality &= ~QUALITY_FLOPS_ESTIMATED;
    else
        point->flops = sum->flops;
    if (quality & QUALITY_BYTES_MISSING) {
        quality &= ~(QUALITY_BYTES_ESTIMATED | QUALITY_SIMULATED);
    } else {
        point->bytes = sum->bytes;
        point->traffic = sum->traffic;
    }
    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point->mix[part] =
            point_ratio(sum->mix[part], part < MIX_LOADS ? point->flops : point->bytes);
    if (sum->flops_f32 > sum->flops_f64)
        point->precision_bits = 32;
    else if (sum->flops_f64 > 0)
        point->precision_bits = 64;
    point->quality |= quality;
}
