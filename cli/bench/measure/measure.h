/* Runs the measurements, a team of threads at a time: all in two rounds, and suspects in more. */
#pragma once

#include "cli/bench/plan/config.h"
#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/runner.h"

/* Returns 0, or the runner's -errno; some measurements may then be finished. */
int measure_all(struct runner *runner, const struct benchmark_config *config,
                const struct topology *topology, struct measurements *measurements);
