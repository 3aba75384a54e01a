/* One region, or a whole run, by rank and thread. */
#pragma once

#include "common/analysis/mark.h"

/* Gives {ranks: [{rank, point, threads: [{thread, point}], imbalance}], rank_imbalance,
 * thread_imbalance}. An imbalance is the longest time over the mean time, less 1. A NULL `region`
 * means the whole run. Drops the samples of other regions. NULL when out of memory. */
json_object *breakdown_to_json(struct samples *samples, const char *region,
                               const struct judge *judge);
