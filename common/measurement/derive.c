#include "common/measurement/derive.h"

#include <math.h>
#include <string.h>

#include "common/measurement/quality.h"

struct role_sum {
    double value;
    unsigned counted, absent; /* events */
};

/* The widths of FP operands, each as often as it was counted. */
struct width_sum {
    double bits, count;
};

static bool is_whole(const struct role_sum *sum)
{
    return sum->counted > 0 && sum->absent == 0;
}

static double whole_value(const struct role_sum *sum)
{
    return is_whole(sum) ? sum->value : NAN;
}

static void derive_flops(const struct event_set *set, const struct role_sum *flops,
                         struct derived *derived)
{
    derived->flops = flops->value;
    derived->lacks_flop_events = flops->absent > 0;
    if (flops->counted == 0)
        derived->quality |= QUALITY_FLOPS_MISSING;
    if (flops->counted > 0 && (flops->absent > 0 || set->misses_flop_kinds))
        derived->quality |= QUALITY_PARTIAL;
}

static void derive_bytes(const struct event_set *set, const struct role_sum sums[EVENT_ROLE_COUNT],
                         struct width_sum widths, struct derived *derived)
{
    if (is_whole(&sums[EVENT_BYTES_LOADED]) && is_whole(&sums[EVENT_BYTES_STORED])) {
        derived->bytes = sums[EVENT_BYTES_LOADED].value + sums[EVENT_BYTES_STORED].value;
    } else if (is_whole(&sums[EVENT_ACCESSES])) {
        bool widths_are_known = widths.count > 0 && sums[EVENT_OPERANDS].absent == 0;
        double bits = widths_are_known ? widths.bits / widths.count
                                       : event_set_access_bits(set, set->assumed_access_bits);

        derived->bytes = round(sums[EVENT_ACCESSES].value * bits / 8);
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

static enum mix_part width_of(const struct event *event)
{
    if (event->width_bits < 128)
        return MIX_SCALAR;
    if (event->width_bits < 256)
        return MIX_128;
    if (event->width_bits < 512)
        return MIX_256;
    return MIX_512;
}

static void derive_mix(const struct event_set *set, const uint64_t counts[EVENT_MAX],
                       const struct role_sum sums[EVENT_ROLE_COUNT], double mix[MIX_PART_COUNT])
{
    bool has_widths = is_whole(&sums[EVENT_FLOPS]), has_precisions = has_widths;

    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        double flops = (double)counts[i] * event->weight;

        if (event->role != EVENT_FLOPS)
            continue;
        has_widths &= event->width_bits && !event->is_estimate;
        has_precisions &= event->precision_bits && !event->is_estimate;
        mix[width_of(event)] += flops;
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

struct derived derive(const struct event_set *set, const uint64_t counts[EVENT_MAX],
                      uint32_t passes)
{
    struct role_sum sums[EVENT_ROLE_COUNT] = { 0 };
    struct width_sum widths = { 0 };
    struct derived derived = { 0 };

    for (size_t i = 0; i < set->count; i++) {
        const struct event *event = &set->events[i];
        uint32_t precision_bits = event->precision_bits ?: set->declared_precision_bits;
        double value = (double)counts[i] * event->weight;

        if (event->pass >= passes) {
            sums[event->role].absent++;
            continue;
        }
        sums[event->role].counted++;
        sums[event->role].value += value;
        if (event->width_bits) {
            widths.bits += (double)counts[i] * event_set_access_bits(set, event->width_bits);
            widths.count += (double)counts[i];
        }
        if (event->role == EVENT_FLOPS && precision_bits == 32)
            derived.flops_f32 += value;
        if (event->role == EVENT_FLOPS && precision_bits == 64)
            derived.flops_f64 += value;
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
