/* The file beside a run's raw rows that keeps its timeline. */
#pragma once

#include "daemon/collector/timeline.h"

/* Writes it below a machine's folder, unless it is empty. Returns 0 or -errno. */
int timeline_store(const struct timeline *timeline, const char *folder, const char *run_id);

/* Fills an empty timeline with the curves that were stored, which take no further samples. Returns
 * 0, -ENODATA if the file has none of this version, or another -errno; either way the caller clears
 * the timeline. */
int timeline_load(const char *folder, const char *run_id, struct timeline *timeline);
