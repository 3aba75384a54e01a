/* The points of a run that goes on. */
#pragma once

#include "daemon/collector/live_run.h"

/* A bit for each aggregation that its rows allow, without the cost of its samples. */
uint32_t live_run_possible_modes(struct live_run *live);

/* Where the dashboard keeps the marks that it last made, so that it cannot take most of the
 * collector's time. They are empty once they are due to be made again. Owned by the run. */
struct marks *live_run_kept_marks(struct live_run *live, enum aggregation mode);

/* Adds the present moment to the timeline. Intervals need none: they are a timeline. */
void live_run_extend_timeline(struct live_run *live);
