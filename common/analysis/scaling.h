/* How the points of one program speed up over runs with more and more threads or ranks. The runs
 * are taken to solve the same problem. */
#pragma once

#include "common/analysis/analysis.h"
#include "common/store/stored_runs.h"

enum { SCALING_RUNS_MAX = 16 };

/* NaN where a run lacks the point. */
struct scaling_step {
    double seconds, speedup, efficiency;
};

struct sized_run {
    const struct stored_run *stored;
    struct analysis analysis;
    double threads; /* that it kept busy; all of them without raw rows; 0 if not known */
};

/* It borrows all three. */
struct sized_run sized_run_of(const struct stored_run *stored, const struct view *view,
                              const struct roofs *roofs);

void sized_runs_sort(struct sized_run *runs, size_t count);

/* Whether the sorted runs all know their threads, and do not all have as many. */
static inline bool sized_runs_differ(const struct sized_run *runs, size_t count)
{
    return runs->threads > 0 && runs->threads < runs[count - 1].threads;
}

struct scaled_point {
    const struct point *point; /* in the smallest run; NULL for the whole run */
    struct scaling_step steps[SCALING_RUNS_MAX];
    char obstacle[160]; /* what stops it in the largest run; empty if it scales well */
};

const char *scaled_point_name(const struct scaled_point *scaled);

/* Whether it has enough of any run's time to be worth a row of a table. */
bool scaled_point_is_notable(const struct scaled_point *scaled, const struct sized_run *runs,
                             size_t run_count);

struct scaling {
    struct scaled_point *items; /* the whole run, and then the points that lose most time */
    size_t count;
};

/* The runs are of one aggregation, and sorted. It borrows from
 * them. Returns 0 or -ENOMEM; either way the caller frees `items`. */
int scaling_make(const struct sized_run *runs, size_t run_count, struct scaling *scaling);
