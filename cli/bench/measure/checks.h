/* Decides which results to keep, and how far to trust them. */
#pragma once

#include "cli/bench/plan/measurement.h"

/* Removes the unfinished measurements, and FMA+add where it is no faster than FMA. */
void checks_keep_results(struct measurements *measurements);

/* Warns of noise, and of levels that are faster than one inside them. */
void checks_warn_of_doubts(const struct measurements *measurements, double seconds_per_measurement);
