/* Takes in the files in which a run's processes have spooled their totals. */
#pragma once

#include "daemon/collector/live_run.h"

/* Reads those that are new or have changed, and lets the run grow by `spare_bytes`. It locks the
 * run for one snapshot at a time. */
void spool_intake_read(struct live_run *live, const char *results_dir, size_t spare_bytes);

/* Once the run is stored: removes those that were read whole and have not changed since. */
void spool_intake_remove(struct live_run *live);
