/* Ends a run: aggregates it, stores it and reports on it. */
#pragma once

#include "daemon/collector/live_run.h"

enum finish_result {
    FINISH_STORED,
    FINISH_STORED_BEFORE, /* a stored run has all of its measurements */
    FINISH_NOTHING_TO_STORE,
    FINISH_NOT_STORED
};

/* Starts the report, and takes the rows away from the dashboard. The caller has locked the run,
 * and later calls run_report_free. */
void live_run_prepare_finish(struct live_run *live, struct run_report *report);

/* Needs no lock. A run with no rows stores nothing. The report has the points even if storing them
 * failed, and borrows from `live`. */
enum finish_result live_run_finish(struct live_run *live, const struct run_closing *closing,
                                   const char *results_dir, struct lookup_process *lookups,
                                   struct run_report *report);

void run_report_free(struct run_report *report);
