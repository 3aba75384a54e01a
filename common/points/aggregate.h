/* Turns samples into roofline points. */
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
    AGGREGATION_COUNT
};

/* In the order of the enum, NULL-terminated. */
extern const char *const aggregation_names[];

static inline bool aggregation_is_by_code(enum aggregation mode)
{
    return mode == AGGREGATE_FUNCTION || mode == AGGREGATE_LOOP;
}

/* Whether the run has the rows that the mode needs. */
bool aggregation_is_possible(const struct samples *samples, enum aggregation mode);

/* Reorders the samples. Functions and loops come slowest first, other points by rank, thread and
 * region. They have labels that start with
 * `app_name`. Returns 0 or -ENOMEM; either way the caller calls points_free. */
int aggregate(struct samples *samples, enum aggregation mode, const char *app_name,
              struct points *points);

struct job_extent {
    uint32_t ranks, threads;
    uint32_t threads_per_rank; /* the most */
};

/* Reorders the samples. */
struct job_extent samples_extent(struct samples *samples);

/* For qsort. */
int points_compare_slowest_first(const void *left, const void *right);

void points_free(struct points *points);
