#include "common/analysis/default_view.h"

#include "common/base/array.h"

enum aggregation hotspot_aggregation(const struct run_traits *run)
{
    if (run->has_regions && !(run->has_code_rows && aggregation_is_by_code(run->recorded)))
        return AGGREGATE_REGION_MERGED;
    if (!run->has_code_rows)
        return NO_AGGREGATION;
    return run->recorded == AGGREGATE_LOOP ? AGGREGATE_LOOP : AGGREGATE_FUNCTION;
}

enum aggregation default_aggregation(const struct run_traits *run)
{
    enum aggregation hotspots = hotspot_aggregation(run);

    /* A live run has no functions until its first ones are reported. */
    if (!run_has_view(run, run->recorded))
        return AGGREGATE_GLOBAL;
    if (run->recorded != AGGREGATE_GLOBAL || hotspots == NO_AGGREGATION)
        return run->recorded;
    if (aggregation_is_by_code(hotspots) && run->counts_only_totals)
        return AGGREGATE_GLOBAL;
    return hotspots;
}

enum aggregation shared_aggregation(const struct run_traits *base, const struct run_traits *next)
{
    const enum aggregation candidates[] = { default_aggregation(base), default_aggregation(next),
                                            AGGREGATE_GLOBAL };

    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        if (run_has_view(base, candidates[i]) && run_has_view(next, candidates[i]))
            return candidates[i];
    }
    return NO_AGGREGATION;
}
