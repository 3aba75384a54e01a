#include "common/model/tally.h"

/* Up to this share of a point's time may be overhead, or uncounted, before its numbers mislead. */
#define TOLERATED_SHARE 0.10

/* The kernel's two clocks for a counter can differ by this much without any sharing. */
#define UNSHARED_SLACK 0.001

static void add_derived(struct tally *tally, const struct derived *part)
{
    struct derived *sum = &tally->sum;

    if (tally->counted_samples++ == 0) {
        *sum = *part;
        return;
    }
    sum->flops += part->flops;
    sum->bytes += part->bytes;
    sum->flops_f32 += part->flops_f32;
    sum->flops_f64 += part->flops_f64;
    sum->quality |= part->quality;
    sum->lacks_flop_events |= part->lacks_flop_events;
    cache_traffic_add(&sum->traffic, &part->traffic);
}

void tally_add(struct tally *tally, const struct sample *sample, struct point *point)
{
    const struct event_set *events = &sample->counted->process->info.events;
    double time_ns = (double)sample->counted->row.totals.time_ns;

    tally->timed_ns += (double)sample->timed->row.totals.time_ns;
    tally->overhead_ns += (double)sample->timed->row.totals.overhead_ps / 1000;
    if (events->count == 0) {
        tally->uncounted_ns += time_ns;
        return;
    }
    tally->uncounted_ns += time_ns * sample->uncounted_share;
    tally->counted_ns += time_ns * (1 - sample->uncounted_share);
    tally->scaled_ns += time_ns * sample->scaled_share;
    if (!point->events)
        point->events = events;
    tally->events_differ |= !event_sets_equal(events, point->events);
    for (size_t i = 0; i < events->count; i++)
        point->counts[i] += sample->counts[i];

    struct derived derived = derive(events, sample->counts, tally->passes);
    add_derived(tally, &derived);
}

void tally_judge(const struct tally *tally, struct point *point)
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
    if (tally->timed_ns > 0 &&
        tally->overhead_ns > TOLERATED_SHARE * (tally->timed_ns - tally->overhead_ns))
        quality |= QUALITY_TIME_INFLATED;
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
        quality &= ~QUALITY_BYTES_ESTIMATED;
    } else {
        point->bytes = sum->bytes;
        point->traffic = sum->traffic;
    }
    point->precision_bits = sum->flops_f32 > sum->flops_f64 ? 32 : sum->flops_f64 > 0 ? 64 : 0;
    point->quality |= quality;
}
