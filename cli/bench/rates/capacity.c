#include "cli/bench/rates/capacity.h"

#include <math.h>

/* Data of this many times a cache gets few hits in it. */
enum { CLEAR_OF_CACHE = 4, SMALLEST_L1_DATA = 8 << 10 };

#define CLEARLY_SLOWER 1.2
#define MISSING_SHARE 0.25

struct capacity_curve capacity_curve_plan(const struct topology *topology, enum roof_level level)
{
    struct capacity_curve curve = { 0 };
    uint64_t least = level == LEVEL_L1 ? SMALLEST_L1_DATA
                                       : CLEAR_OF_CACHE * topology_share(topology, level - 1, 1);

    for (; curve.count < CAPACITY_SIZES; curve.count++) {
        double bytes = (double)topology_share(topology, level, 1) / exp2((double)curve.count / 2);

        if (bytes < (double)least)
            break;
        curve.bytes[curve.count] = (uint64_t)bytes;
    }
    return curve;
}

double capacity_curve_hit_s(const struct capacity_curve *curve)
{
    double least = NAN;

    for (size_t i = 0; i < curve->count; i++)
        least = fmin(least, curve->line_s[i]);
    return least;
}

double capacity_curve_bytes(const struct capacity_curve *curve, double miss_s)
{
    double hit_s = capacity_curve_hit_s(curve), limit_s = hit_s + MISSING_SHARE * (miss_s - hit_s);
    size_t held = 0;

    if (!(miss_s > CLEARLY_SLOWER * hit_s))
        return NAN;
    /* Noise slows a size down, so the largest fast one counts. */
    while (curve->line_s[held] > limit_s)
        held++;
    if (held == 0)
        return (double)curve->bytes[0];
    double part = (limit_s - curve->line_s[held]) / (curve->line_s[held - 1] - curve->line_s[held]);
    return round((double)curve->bytes[held] *
                 pow((double)curve->bytes[held - 1] / (double)curve->bytes[held], part));
}
