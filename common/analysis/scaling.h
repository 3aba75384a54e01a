/* How the points of one program speed up over runs with more and more threads or ranks. The runs
 * are taken to solve the same problem. */
#pragma once

#include "common/analysis/analysis.h"

enum { SCALING_RUNS_MAX = 16 };

/* NaN where a run lacks the point. */
struct scaling_step {
    double seconds, speedup, efficiency;
};

struct sized_run {
    struct analysis analysis;
    double threads; /* that it kept busy */
};

struct scaled_point {
    const struct point *point; /* in the smallest run; NULL for the whole run */
    struct scaling_step steps[SCALING_RUNS_MAX];
    char obstacle[160]; /* what stops it in the largest run; empty if it scales well */
};

struct scaling {
    struct scaled_point *items; /* the whole run, and then the points that lose most time */
    size_t count;
};

/* The analyses are of one aggregation, from the fewest busy threads to the most. It borrows from
 * them. Returns 0 or -ENOMEM; either way the caller frees `items`. */
int scaling_make(const struct sized_run *runs, size_t run_count, struct scaling *scaling);
