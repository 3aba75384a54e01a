/* Tells the user what the counters of a run could not give. */
#pragma once

#include "common/points/point.h"
#include "common/run/outcome.h"

/* Names the events that none of the `passes` counted. */
void warn_of_dropped_events(const struct run *run, uint32_t passes, struct warnings *warnings);

/* Returns the bits of `metrics` that any point has, and warns of each other one. */
uint32_t warn_of_missing_metrics(uint32_t metrics, const struct points *points, const char *backend,
                                 struct warnings *warnings);

/* Running code always makes accesses, so a process whose counters all stayed at zero has broken
 * ones. This marks its rows uncounted. The run must be labelled. */
void discard_dead_counters(struct run *run, struct warnings *warnings);
