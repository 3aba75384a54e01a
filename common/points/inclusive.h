/* Points for functions with all that they call. Like nested regions, they overlap. */
#pragma once

#include "common/points/point.h"
#include "common/run/call_graph.h"

/* `functions` are the named points of the run's view by function, and `total_s` is the run's time.
 * A function gets a point if 1% of the time is in it or below it, and the longest comes first.
 * Returns 0 or -ENOMEM; either way the caller calls points_free. */
int inclusive_points_make(const struct call_graph *graph, const struct points *functions,
                          double total_s, const char *app_name, struct points *points);
