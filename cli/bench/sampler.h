/* Times jobs in short samples until the best ones agree. */
#pragma once

#include "cli/bench/job.h"
#include "cli/bench/process/runner.h"

/* Visits the unfinished jobs in turn, so that a spell of noise costs each a visit rather than one
 * of them all. A job finishes when its best visits agree or `cap_s` is spent; `on_finish`, unless
 * NULL, is then called. Returns 0, or -1 if the runner failed or carm was interrupted. */
int sampler_run(struct runner *runner, struct jobs *jobs, double cap_s, void (*on_finish)(void));

/* Takes in a visit whose best sample took `sample_s`, and decides whether the job is finished. */
void sampler_add_visit(struct job *job, double sample_s, double visit_s, double cap_s);
