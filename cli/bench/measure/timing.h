/* Times measurements in short trials until the best ones agree. */
#pragma once

#include "cli/bench/plan/measurement.h"
#include "cli/bench/process/runner.h"

/* Visits the unfinished measurements in turn, so that a spell of noise costs each a visit rather
 * than one of them all. A measurement finishes when its best visits agree or `cap_s` is spent;
 * `on_finish`, unless NULL, is then called. Returns 0, or the runner's -errno. */
int timing_run(struct runner *runner, struct measurements *measurements, double cap_s,
               void (*on_finish)(void));

/* Takes in a visit whose best trial took `trial_s`, and decides whether the measurement is
 * finished. */
void timing_add_visit(struct measurement *measurement, double trial_s, double visit_s,
                      double cap_s);
