/* Sets the variables that make a command load the runtime and report to a run.
 * Both functions return 0, or -1 after logging the cause. */
#pragma once

#include "common/counters/request.h"

/* Once, before the first pass. With a run id of 0, the runtime only keeps PAPI's own high-level
 * code away from the counters. */
int environment_load_runtime(uint64_t run_id, const char *workspace,
                             const struct counter_request *counters);

int environment_set_pass(unsigned pass, const char *backend, const char *collector);
