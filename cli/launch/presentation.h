/* What carm profile says when its run is closed: the summary, and what to try next. */
#pragma once

#include "cli/launch/profiler_state.h"

/* Returns 0, or logs and returns -EIO if the run could not be stored. */
int presentation_print(const struct profiler *profiler, const struct run_report *report);
