#include "cli/bench/measure/checks.h"

#include <sys/param.h>

#include "common/console/log.h"

/* Narrow operands leave all caches equally fast, so only a clear inversion counts. */
#define OUT_OF_ORDER 1.1
#define SEPARATE_PIPES 1.05

/* FMA+add is planned right after its FMA, so `before` is that unless it was not finished. */
static bool is_worth_keeping(const struct measurement *measurement,
                             const struct measurement *before)
{
    if (!measurement->timing.finished)
        return false;
    if (measurement->kernel.operation != OP_FMA_ADD)
        return true;
    return before && measurement_shares_roof(before, measurement) &&
           before->kernel.operation == OP_FMA &&
           measurement_rate(measurement) >= SEPARATE_PIPES * measurement_rate(before);
}

void checks_keep_results(struct measurements *measurements)
{
    size_t kept = 0;

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (is_worth_keeping(measurement, kept ? &measurements->items[kept - 1] : NULL))
            measurements->items[kept++] = *measurement;
    }
    measurements->count = kept;
}

static bool is_plain_level(const struct measurement *measurement)
{
    return measurement_is_memory(measurement) && !measurement->is_sweep &&
           !measurement->kernel.pattern.in_place;
}

static bool passes_inner_level(const struct measurement *outer, const struct measurement *inner)
{
    return is_plain_level(outer) && is_plain_level(inner) &&
           measurement_shares_roof(outer, inner) &&
           access_pattern_equal(outer->kernel.pattern, inner->kernel.pattern) &&
           outer->level > inner->level &&
           measurement_rate(outer) > OUT_OF_ORDER * measurement_rate(inner);
}

static void warn_of_order(const struct measurements *measurements)
{
    FOR_EACH_MEASUREMENT (outer, measurements) {
        FOR_EACH_MEASUREMENT (inner, measurements) {
            if (!passes_inner_level(outer, inner))
                continue;
            log_warning("the levels are out of order: %s gave %.1f GB/s and %s only %.1f (%s %s, "
                        "%u thread%s)",
                        measurement_title(outer).text, measurement_rate(outer) / 1e9,
                        measurement_title(inner).text, measurement_rate(inner) / 1e9,
                        isa_names[outer->kernel.isa], data_type_names[outer->kernel.type],
                        outer->threads, outer->threads > 1 ? "s" : "");
            log_hint(
                "-t memory_sweep shows where each level ends; --mem-test-sizes sets the sizes");
            return;
        }
    }
}

void checks_warn_of_doubts(const struct measurements *measurements, double seconds_per_measurement)
{
    size_t noisy = 0;
    double worst = 0;

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (measurement_is_noisy(measurement)) {
            noisy++;
            worst = MAX(worst, timing_spread(&measurement->timing));
        }
    }
    warn_of_order(measurements);
    if (noisy) {
        log_warning("the machine was noisy: the best samples of %zu of %zu measurements differ by "
                    "%.0f%% to %.0f%%, so those (marked ?) may be low",
                    noisy, measurements->count, 100 * NOISY_SPREAD, 100 * worst);
        log_hint("measure on an idle machine, or allow more time: --test-time %g",
                 4 * seconds_per_measurement);
    }
}
