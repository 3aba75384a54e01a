/* One region, or a whole run, by rank and thread. */
#pragma once

#include "common/points/view.h"

/* An imbalance is the longest time over the mean time, less 1. */
struct rank_breakdown {
    uint32_t rank;
    struct point point;
    double imbalance; /* of its threads */
    struct thread_breakdown {
        uint32_t thread;
        struct point point;
    } * threads;
    size_t thread_count;
};

struct breakdown {
    struct rank_breakdown *ranks;
    size_t rank_count;
    double rank_imbalance, thread_imbalance;
};

/* Whether the points of a view can be broken down. */
static inline bool breakdown_opens(enum aggregation aggregation)
{
    return aggregation == AGGREGATE_GLOBAL || aggregation == AGGREGATE_REGION_MERGED;
}

/* A NULL `region` means the whole run. Returns 0 or -ENOMEM; either way the caller calls
 * breakdown_clear. */
int breakdown_make(const struct merged_rows *merged, const char *region,
                   struct breakdown *breakdown);

void breakdown_clear(struct breakdown *breakdown);
