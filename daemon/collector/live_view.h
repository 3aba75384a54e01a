/* The points of a run that goes on. The caller holds the run's lock. */
#pragma once

#include "daemon/collector/live_run.h"

struct run_traits live_run_traits(struct live_run *live);

/* Whether live_run_view would make the view anew, so that its code should be named first. */
bool live_run_view_is_due(const struct live_run *live, enum aggregation aggregation);

/* The view is the run's, until the lock is let go. While the run is being stored it is the last one
 * made, or an empty one. Returns 0 or -ENOMEM. */
int live_run_view(struct live_run *live, enum aggregation aggregation, const struct view **view);

/* Adds the present moment to the timeline. Intervals need none: they are a timeline. */
void live_run_extend_timeline(struct live_run *live);
