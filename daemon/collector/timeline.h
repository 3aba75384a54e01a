/* GFLOP/s over the course of a run. Each JSON form is an array of {name, steps}, and a step is
 * {from_s, to_s, gflops}. Not thread-safe. */
#pragma once

#include "common/files/json.h"
#include "common/points/aggregate.h"

enum { TIMELINE_SERIES_MAX = 32 };

/* A region's totals at one moment. Any two of them give the rate in between. */
struct timeline_totals {
    double at_s, flops, runtime_s;
};

struct timeline_series {
    char *name;
    struct timeline_totals *totals;
    size_t count;
};

/* A zeroed one is empty. */
struct timeline {
    struct timeline_series series[TIMELINE_SERIES_MAX]; /* the first regions to do FLOPs */
    size_t count;
    double last_s;     /* of the last sample */
    unsigned halvings; /* how often it has dropped every second sample, to stay small */
    uint64_t due_ns;   /* monotonic; for whoever takes the samples */
};

void timeline_clear(struct timeline *timeline);

/* Notes the regions' totals, `at_s` after the start. Without memory it leaves a sample out. */
void timeline_sample(struct timeline *timeline, const struct points *regions, double at_s);

json_object *timeline_to_json(const struct timeline *timeline);

/* Writes it below a machine's folder, unless it is empty. Returns 0 or -errno. */
int timeline_store(const struct timeline *timeline, const char *folder, const char *run_id);

/* What timeline_store wrote, or NULL. */
json_object *timeline_load(const char *folder, const char *run_id);

/* For points that are the intervals of a time series, in order. */
json_object *timeline_of_intervals(const char *name, const struct points *intervals);

/* For a run that nobody watched: each region's mean rate, from its first call to its last. */
json_object *timeline_of_means(const struct merged_rows *merged, const struct points *regions);
