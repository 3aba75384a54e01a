/* Decides how far each measurement can be trusted: by its own visits, by what a core can do, and
 * beside the others. */
#pragma once

#include "cli/bench/plan/measurement.h"

/* Sets `doubt` and `is_suspect` of all, from those that have finished a round. */
void judge_measurements(struct measurements *measurements);
