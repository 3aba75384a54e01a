/* Runs the profiled command, once for each pass. */
#pragma once

#include "cli/launch/profiler_state.h"

/* Delivers each pass to the collector, and fills in how the command ended. Logs a failure of carm's
 * own. A command that cannot be executed is none: that sets profiler->exec_error. */
int execution_run_passes(struct profiler *profiler);
