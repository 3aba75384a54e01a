/* How evenly the threads shared each point's work. */
#pragma once

#include "common/analysis/advice.h"
#include "common/analysis/mark.h"

/* Fills a balance for each of the marks, which `samples` gave for `mode`. Those of a mode that
 * keeps ranks or threads apart stay zeroed. Returns 0 or -ENOMEM. */
int balances_measure(const struct samples *samples, enum aggregation mode, const char *app_name,
                     const struct marks *marks, struct balance *balances);
