/* Whether a comparison stays within the limits that a CI job has set. */
#pragma once

#include "common/analysis/comparison.h"

enum { EXIT_BEYOND_LIMIT = 3 };

struct gate {
    double slower_percent, more_bytes_percent; /* NaN sets no limit */
    double min_share_percent;                  /* the time of a smaller point is taken for noise */
};

/* Logs each change that passes a limit, and returns EXIT_BEYOND_LIMIT if there is one. Otherwise
 * returns EXIT_FAILURE, after logging it, if a limit could not be checked; else EXIT_SUCCESS. */
int gate_check(const struct gate *gate, const struct comparison *comparison);
