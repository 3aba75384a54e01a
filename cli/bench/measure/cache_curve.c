#include "cli/bench/measure/cache_curve.h"

#include <sys/param.h>

#include "cli/bench/measure/timing.h"
#include "cli/bench/progress/progress.h"
#include "common/console/units.h"

enum {
    CURVE_SIZES = 5,
    SMALLEST_L1_DATA = 8 << 10,
    /* Data of this many times a cache gets few hits in it. */
    CLEAR_OF_CACHE = 4,
};

#define PLATEAU 0.95
#define MISREPORTED 0.75
#define SECONDS_PER_SIZE 0.025

size_t cache_curve_choose(const double *rates, size_t count)
{
    double best = 0;
    size_t first = 0;

    for (size_t i = 0; i < count; i++)
        best = MAX(best, rates[i]);
    while (first + 1 < count && rates[first] < PLATEAU * best)
        first++;
    /* A cache that holds less than it reports is shared with strangers, whose part varies. */
    bool has_margin = first + 1 < count && rates[first + 1] >= PLATEAU * best;
    return first + (has_margin && rates[0] < MISREPORTED * best);
}

static bool is_sized_by_carm(const struct measurement *measurement, enum roof_level level)
{
    return measurement->size_is_auto && measurement->level == level;
}

/* The first measurement has the widest operands, and so the curve with the clearest steps. */
static void plan_curve(const struct topology *topology, const struct measurements *measurements,
                       enum roof_level level, struct measurements *curve)
{
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (!is_sized_by_carm(measurement, level))
            continue;
        uint64_t least = level == LEVEL_L1 ? SMALLEST_L1_DATA
                                           : CLEAR_OF_CACHE * topology_share(topology, level - 1,
                                                                             measurement->threads);
        for (struct measurement step = *measurement;
             curve->count < CURVE_SIZES && step.size_bytes >= least; step.size_bytes /= 2) {
            measurement_fit_blocks(&step, 0);
            curve->items[curve->count++] = step;
        }
        return;
    }
}

static size_t choose_size(const struct measurements *curve)
{
    double rates[CURVE_SIZES];

    for (size_t i = 0; i < curve->count; i++) {
        rates[i] = measurement_rate(&curve->items[i]);
        log_debug("%s at %s: %.1f G/s", measurement_title(curve->items).text,
                  size_format(curve->items[i].size_bytes).text, rates[i] / 1e9);
    }
    return cache_curve_choose(rates, curve->count);
}

/* A spell of noise must not pass for a small cache, so a doubt gets a second round of visits. */
static int measure_curve(struct runner *runner, struct measurements *curve, double cap_s)
{
    int result = timing_run(runner, curve, cap_s, NULL);

    if (result || choose_size(curve) == 0)
        return result;
    FOR_EACH_MEASUREMENT (step, curve)
        timing_reopen(&step->timing);
    return timing_run(runner, curve, cap_s, NULL);
}

static void apply_curve(const struct topology *topology, const struct measurements *curve,
                        struct measurements *measurements)
{
    const struct measurement *largest = curve->items, *chosen = &curve->items[choose_size(curve)];
    double kept = measurement_rate(largest) / measurement_rate(chosen);

    if (kept < MISREPORTED) {
        progress_hide();
        log_warning(
            "%s holds less than its reported %s a thread (%u thread%s): %s ran %.0f%% slower "
            "than %s, which is used instead",
            roof_level_names[largest->level],
            size_format(topology_share(topology, largest->level, largest->threads)).text,
            largest->threads, largest->threads > 1 ? "s" : "",
            size_format(largest->size_bytes).text, 100 * (1 - kept),
            size_format(chosen->size_bytes).text);
    }
    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (is_sized_by_carm(measurement, largest->level)) {
            measurement->size_bytes = chosen->size_bytes;
            measurement_fit_blocks(measurement, 0);
        }
    }
}

int cache_curve_fit_sizes(struct runner *runner, const struct topology *topology,
                          struct measurements *measurements, double seconds_per_measurement)
{
    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        struct measurement sizes[CURVE_SIZES];
        struct measurements curve = { sizes, 0 };

        plan_curve(topology, measurements, level, &curve);
        if (curve.count < 2)
            continue;
        int result = measure_curve(runner, &curve, MIN(seconds_per_measurement, SECONDS_PER_SIZE));
        if (result)
            return result;
        apply_curve(topology, &curve, measurements);
    }
    return 0;
}
