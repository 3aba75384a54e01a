/* Turns samples into roofline points. */
#pragma once

#include "common/model/passes.h"
#include "common/model/point.h"

enum aggregation {
    AGGREGATE_GLOBAL,
    AGGREGATE_RANK,
    AGGREGATE_THREAD,
    AGGREGATE_REGION_MERGED,
    AGGREGATE_REGION_PER_THREAD,
    AGGREGATION_COUNT
};

/* In the order of the enum, NULL-terminated. */
extern const char *const aggregation_names[];

/* Reorders the samples. Points come sorted by rank, thread and region, with labels that start with
 * `app_name`. Returns 0 or -ENOMEM; either way the caller calls points_free. */
int aggregate(struct samples *samples, enum aggregation mode, const char *app_name,
              struct points *points);

void points_free(struct points *points);
