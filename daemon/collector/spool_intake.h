/* Takes in the files in which a run's processes have spooled their totals. */
#pragma once

#include <pthread.h>

#include "daemon/collector/live_run.h"

/* Reads those that are new or have changed. The caller holds `lock`, which this lets go of while it
 * reads. */
void spool_intake_read(struct live_run *live, const char *results_dir, pthread_mutex_t *lock);

/* Once the run is stored: removes those that were read whole and have not changed since. */
void spool_intake_remove(struct live_run *live);
