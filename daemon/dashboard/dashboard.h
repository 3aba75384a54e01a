/* What a service adds to the collector: the page, its API and its jobs. */
#pragma once

#include "daemon/dashboard/api/state.h"
#include "daemon/dashboard/options.h"

/* Starts to serve, and prints the URL. Returns 0 or -errno, and logs. Either way the caller calls
 * dashboard_close. */
int dashboard_open(struct dashboard *dashboard, const struct dashboard_options *options,
                   struct collector *collector, const char *endpoint);

/* Also cancels the jobs. */
void dashboard_close(struct dashboard *dashboard);

/* Logs where the carmd that already serves `results_dir` has its dashboard, if that is known. */
void dashboard_point_to_other(const char *results_dir);
