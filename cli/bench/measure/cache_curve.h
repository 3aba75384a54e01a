/* Finds how much each cache really holds, from its bandwidth at several sizes. */
#pragma once

#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/runner.h"

/* Of `count` bandwidths at halving sizes, the first that is safely on their plateau. */
size_t cache_curve_choose(const double *rates, size_t count);

/* Shrinks the automatic sizes of `measurements`, which must be those of the runner's present team,
 * to what each cache holds. Returns 0, or the runner's -errno. */
int cache_curve_fit_sizes(struct runner *runner, const struct topology *topology,
                          struct measurements *measurements, double seconds_per_measurement);
