/* Decides which measurements are results. */
#pragma once

#include "cli/bench/plan/measurement.h"

/* Removes those that have not finished a round, and FMA+add where it is no faster than FMA. */
void keep_results(struct measurements *measurements);
