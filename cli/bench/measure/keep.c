#include "cli/bench/measure/keep.h"

#define SEPARATE_PIPES 1.05

/* FMA+add is planned right after its FMA, so `before` is that unless it was not finished. */
static bool is_worth_keeping(const struct measurement *measurement,
                             const struct measurement *before)
{
    if (!measurement->timing.finished_rounds)
        return false;
    if (measurement->kernel.operation != OP_FMA_ADD)
        return true;
    return before && measurement_shares_roof(before, measurement) &&
           before->kernel.operation == OP_FMA &&
           measurement_rate(measurement) >= SEPARATE_PIPES * measurement_rate(before);
}

void keep_results(struct measurements *measurements)
{
    size_t kept = 0;

    FOR_EACH_MEASUREMENT (measurement, measurements) {
        if (is_worth_keeping(measurement, kept ? &measurements->items[kept - 1] : NULL))
            measurements->items[kept++] = *measurement;
    }
    measurements->count = kept;
}
