/* Sets the variables that make a command load the runtime and report to a run.
 * Both functions return 0, or -1 after logging the cause. */
#pragma once

#include <stdint.h>

/* Once, before the first pass. */
int environment_load_runtime(uint64_t run_id, const char *workspace);

int environment_set_pass(unsigned pass, const char *backend, const char *collector);
