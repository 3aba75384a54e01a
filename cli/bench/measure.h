/* Runs the jobs, and judges what came out. */
#pragma once

#include "cli/bench/job.h"
#include "cli/bench/process/runner.h"
#include "cli/bench/request.h"

/* Returns 0, or -1 if the runner failed or carm was interrupted; some jobs may then be finished. */
int measure_jobs(struct runner *runner, const struct request *request,
                 const struct topology *topology, struct jobs *jobs);

/* Removes the unfinished jobs, and FMA+add where it is no faster than FMA. */
void measure_keep_results(struct jobs *jobs);

/* Warns of noise, and of levels that are faster than one inside them. */
void measure_warn_of_doubts(const struct jobs *jobs, double seconds_per_measurement);
