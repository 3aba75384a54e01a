#include "common/measurement/derive.h"

#include <math.h>
#include <string.h>

#include "common/measurement/quality.h"
#include "common/measurement/range.h"

struct role_sum {
    double value, most;       /* by the events' least and most weights */
    unsigned counted, absent; /* events */
};

/* The widths of FP operands, each as often as it was counted. */
struct width_sum {
    struct value_range bits;
    double count;
    bool is_partial; /* some were not counted */
};

static bool is_whole(const struct role_sum *sum)
{
    return sum->counted > 0 && sum->absent == 0;
}

static double whole_value(const struct role_sum *sum)
{
    return is_whole(sum) ? sum->value : NAN;
}

/* A dropped event could have counted any number, so it leaves no upper bound. */
static void derive_flops(const struct event_set *set, const struct role_sum *flops,
                         struct derived *derived)
{
    derived->flops = (flops->value + flops->most) / 2;
    derived->flops_margin = (flops->most - flops->value) / 2;
    derived->may_miss_all_flops = set->misses_flop_kinds && !set->declared_precision_bits;
    if (!is_whole(flops))
        derived->quality |= QUALITY_FLOPS_MISSING;
    else if (set->misses_flop_kinds)
        derived->quality |= QUALITY_PARTIAL;
}

static struct value_range access_bits(const struct event_set *set, uint32_t least, uint32_t most)
{
    return (struct value_range){ event_set_access_bits(set, least),
                                 event_set_access_bits(set, most ? most : least) };
}

static void derive_bytes(const struct event_set *set, const struct role_sum sums[EVENT_ROLE_COUNT],
                         struct width_sum widths, struct derived *derived)
{
    const struct role_sum *accesses = &sums[EVENT_ACCESSES];

    if (is_whole(&sums[EVENT_BYTES_LOADED]) && is_whole(&sums[EVENT_BYTES_STORED])) {
        derived->bytes = sums[EVENT_BYTES_LOADED].value + sums[EVENT_BYTES_STORED].value;
    } else if (is_whole(accesses)) {
        struct value_range bits = access_bits(set, set->assumed_access_bits, set->most_access_bits);

        if (widths.count > 0 && !widths.is_partial)
            bits = range_times(widths.bits, 1 / widths.count);
        /* Prefetches are taken off as they execute, and so can be more than the loads that retire.
         */
        double least = round(fmax(accesses->value, 0) * bits.least / 8);
        double most = round(fmax(accesses->most, 0) * bits.most / 8);
        derived->bytes = (least + most) / 2;
        derived->bytes_margin = (most - least) / 2;
        derived->quality |= QUALITY_BYTES_ESTIMATED;
    } else {
        derived->quality |= QUALITY_BYTES_MISSING;
    }
}

static void derive_traffic(const struct role_sum misses[CACHE_LEVELS], struct derived *derived)
{
    double miss_bytes[CACHE_LEVELS] = { 0 };
    unsigned levels = 0;

    for (; levels < CACHE_LEVELS && is_whole(&misses[levels]); levels++)
        miss_bytes[levels] = misses[levels].value;
    if (!(derived->quality & QUALITY_BYTES_MISSING))
        derived->traffic = cache_traffic_from_misses(derived->bytes, miss_bytes, levels);
}

static enum mix_part width_of(uint32_t bits)
{
    if (bits < 128)
        return MIX_SCALAR;
    if (bits < 256)
        return MIX_128;
    if (bits < 512)
        return MIX_256;
    return MIX_512;
}

static void derive_mix(const struct event_set *set, const uint64_t *counts,
                       const struct role_sum sums[EVENT_ROLE_COUNT], double mix[MIX_PART_COUNT])
{
    bool has_widths = is_whole(&sums[EVENT_FLOPS]), has_precisions = has_widths;

    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];

        if (event->role != EVENT_FLOPS)
            continue;
        has_widths &= event->width_bits && !event->is_estimate;
        has_precisions &= event->precision_bits && !event->is_estimate;
        if (counts[i] == 0)
            continue;
        double flops = (double)counts[i] * event->weight;
        if (event->most_width_bits)
            has_widths &= width_of(event->most_width_bits) == width_of(event->width_bits);
        mix[width_of(event->width_bits)] += flops;
        if (event->precision_bits == 32)
            mix[MIX_F32] += flops;
        else if (event->precision_bits == 64)
            mix[MIX_F64] += flops;
    }
    if (!has_precisions)
        mix[MIX_F32] = mix[MIX_F64] = NAN;
    if (!has_widths)
        mix[MIX_SCALAR] = mix[MIX_128] = mix[MIX_256] = mix[MIX_512] = NAN;
    mix[MIX_FMA] = whole_value(&sums[EVENT_FUSED_FLOPS]);
    mix[MIX_LOADS] = whole_value(&sums[EVENT_BYTES_LOADED]);
    mix[MIX_STORES] = whole_value(&sums[EVENT_BYTES_STORED]);
}

static void add_width(struct width_sum *widths, struct value_range bits, double count)
{
    widths->bits.least += count * bits.least;
    widths->bits.most += count * bits.most;
    widths->count += count;
}

static void add_count(const struct event_set *set, const struct event *event, double count,
                      struct role_sum *sum, struct width_sum *widths, struct derived *derived)
{
    uint32_t precision_bits = event->precision_bits ?: set->declared_precision_bits;
    double value = count * event->weight;

    sum->value += value;
    sum->most += count * (event->most_weight ?: event->weight);
    if (event->width_bits)
        add_width(widths, access_bits(set, event->width_bits, event->most_width_bits), count);
    if (event->role == EVENT_FLOPS && precision_bits == 32)
        derived->flops_f32 += value;
    if (event->role == EVENT_FLOPS && precision_bits == 64)
        derived->flops_f64 += value;
}

struct derived derive(const struct event_set *set, const uint64_t *counts, uint32_t passes)
{
    struct role_sum sums[EVENT_ROLE_COUNT] = { 0 };
    struct width_sum widths = { 0 };
    struct derived derived = { 0 };

    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];

        if (event->pass >= passes) {
            sums[event->role].absent++;
            widths.is_partial |= event->width_bits != 0;
            continue;
        }
        sums[event->role].counted++;
        /* Most counts of a row are 0, and a large run has millions of rows. */
        if (counts[i])
            add_count(set, event, (double)counts[i], &sums[event->role], &widths, &derived);
        if (event->omits_prefetches)
            derived.quality |= QUALITY_MISSES_LOW;
        if (event->is_estimate)
            derived.quality |=
                event_counts_misses(event) ? QUALITY_SIMULATED : QUALITY_FLOPS_ESTIMATED;
    }
    if (sums[EVENT_UNPRICED_INSTRUCTIONS].value > 0)
        derived.quality |= QUALITY_PARTIAL;
    derive_flops(set, &sums[EVENT_FLOPS], &derived);
    derive_bytes(set, sums, widths, &derived);
    derive_traffic(&sums[EVENT_L1_MISSES], &derived);
    derive_mix(set, counts, sums, derived.mix);
    return derived;
}

bool event_sets_equal(const struct event_set *a, const struct event_set *b)
{
    if (a == b)
        return true;
    for (size_t i = 0; i < a->count && a->count == b->count; i++) {
        if (a->events[i].pass != b->events[i].pass ||
            strcmp(a->events[i].name, b->events[i].name) != 0)
            return false;
    }
    return a->count == b->count;
}
