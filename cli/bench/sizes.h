/* How much data a thread gets, so that it sits in one level of the memory hierarchy. */
#pragma once

#include "cli/bench/job.h"
#include "cli/bench/machine/topology.h"
#include "cli/bench/process/runner.h"

enum { SWEEP_POINTS = 48 };

/* All sizes are bytes per thread. `memory_bytes` is what all the threads may fill together. */

uint64_t size_for_level(const struct topology *topology, enum roof_level level, uint32_t threads,
                        uint64_t memory_bytes);

uint64_t size_for_sweep(const struct topology *topology, uint32_t point, uint32_t threads,
                        uint64_t memory_bytes);

enum roof_level level_holding(const struct topology *topology, uint64_t bytes, uint32_t threads);

/* Whether a pass over `bytes` leaves next to nothing in the caches for the next one. */
bool size_exceeds_caches(const struct topology *topology, uint64_t bytes, uint32_t threads);

/* Of `count` bandwidths at halving sizes, the first that is safely on their plateau. */
size_t curve_choose(const double *rates, size_t count);

/* Measures bandwidth at several sizes in each cache, and shrinks the automatic sizes of `jobs` to
 * those that the cache really holds. The jobs must be the runner's present team's.
 * Returns 0, or -1 if the runner failed. */
int sizes_check_against_curve(struct runner *runner, const struct topology *topology,
                              struct jobs *jobs, double seconds_per_measurement);
