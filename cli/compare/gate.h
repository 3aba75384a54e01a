/* Whether a comparison stays within the limits that a CI job has set. */
#pragma once

#include "common/analysis/comparison.h"

struct gate {
    double slower_percent, more_bytes_percent; /* NaN sets no limit */
    double min_share_percent;                  /* the time of a smaller point is taken for noise */
};

/* Logs each change that passes a limit, and returns how many do. If none does but a limit cannot be
 * checked, or if a run lacks part of its work, it logs that and returns -ENODATA. */
int gate_check(const struct gate *gate, const struct comparison *comparison);
