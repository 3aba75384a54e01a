/* Which of a run's views is shown when none is asked for. */
#pragma once

#include "common/points/view.h"

/* The view that says where the time went: regions, unless it was profiled by function or loop;
 * else functions or loops. NO_AGGREGATION if the run has neither. */
enum aggregation hotspot_aggregation(const struct run_traits *run);

/* The view that was asked for when the run was profiled. If that is its one global point, its hot
 * spots say more, unless only that point has counts. */
enum aggregation default_aggregation(const struct run_traits *run);

/* The view that says most among those that both runs have; NO_AGGREGATION if they share none. */
enum aggregation shared_aggregation(const struct run_traits *base, const struct run_traits *next);
