/* Points for functions and loops, from a run's code rows. Their times are sampled. Their counts are
 * exact under dbi, and missing under the other backends. */
#pragma once

#include "common/points/aggregate.h"
#include "common/points/point.h"
#include "common/run/passes.h"

/* On a point's slowest thread. With fewer, its time would be a guess. */
enum { CODE_SAMPLES_MIN = 10 };

/* The points that are no code. */
#define OFF_CPU_NAME "(off the CPU)"
#define REMAINDER_NAME "(other)"

/* Between the function and the line in the label of a loop. */
#define LOOP_INFIX " loop at "

/* `loop` is empty for a function. The caller frees it; NULL when out of memory. */
char *code_point_label(const char *app_name, const char *function, const char *loop);

bool is_pseudo_point(const char *name);

/* Whether the run has counts, but its functions have none, as under papi. */
bool run_counts_only_totals(const struct run *run);

/* Functions or loops come first. The time off the CPU follows, if there is much of it. The last
 * point is the remainder: all that `global` has beyond the others. Returns 0 or -ENOMEM. */
int code_points_make(const struct merged_rows *merged, const struct point *global,
                     enum aggregation mode, const char *app_name, struct points *points);
