/* Turns merged rows into roofline points. */
#pragma once

#include "common/points/point.h"
#include "common/run/passes.h"

enum aggregation {
    AGGREGATE_GLOBAL,
    AGGREGATE_RANK,
    AGGREGATE_THREAD,
    AGGREGATE_REGION_MERGED,
    AGGREGATE_REGION_PER_THREAD,
    AGGREGATE_FUNCTION,
    AGGREGATE_LOOP,
    AGGREGATE_LIBRARY,
    AGGREGATE_INCLUSIVE, /* functions with their callees; only a stored run has this view */
    AGGREGATION_COUNT,
    NO_AGGREGATION = AGGREGATION_COUNT, /* none was asked for, or a record names an unknown one */
};

/* In the order of the enum, NULL-terminated. */
extern const char *const aggregation_names[];

/* `name` may be NULL. */
enum aggregation aggregation_named(const char *name);

static inline bool aggregation_is_by_code(enum aggregation mode)
{
    return mode == AGGREGATE_FUNCTION || mode == AGGREGATE_LOOP || mode == AGGREGATE_LIBRARY ||
           mode == AGGREGATE_INCLUSIVE;
}

static inline bool aggregation_can_be_recorded(enum aggregation mode)
{
    return mode != AGGREGATE_INCLUSIVE;
}

/* The column title of one point, such as "Region". */
const char *aggregation_title(enum aggregation mode);

/* Makes the points of `mode`, which is not the inclusive one, with labels that start with
 * `app_name`, and reorders the merged rows. Functions and loops come slowest first, other points by
 * rank, thread and region. Returns 0 or -ENOMEM; either way the caller calls points_free. */
int aggregate(struct merged_rows *merged, enum aggregation mode, const char *app_name,
              struct points *points);

struct job_extent {
    uint32_t ranks, threads;
    uint32_t threads_per_rank; /* the most */
};

/* Reorders the merged rows. */
struct job_extent merged_rows_extent(struct merged_rows *merged);
