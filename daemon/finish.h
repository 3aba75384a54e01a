/* Ends a run: aggregates it, stores it and reports on it. */
#pragma once

#include "daemon/live_run.h"

/* A run with no rows stores nothing. The report has the points even if storing them failed, and
 * borrows from `live`. The caller calls run_report_free. */
void live_run_finish(struct live_run *live, const struct run_closing *closing,
                     const char *results_dir, struct run_report *report);

void run_report_free(struct run_report *report);
