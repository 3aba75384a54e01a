/* Takes a run out of its results folder. Collectors may store other runs there meanwhile. */
#pragma once

#include "common/store/stored_runs.h"

/* Removes the run's records, raw rows, timeline and journal. Returns 0, -EBUSY if a collector is
 * still working on it, -ESTALE if it is no longer there, or another -errno. Unless it returns 0 the
 * run stays, whole. */
int stored_run_remove(const struct stored_run *run);
