/* Sets the variables that make a command load the runtime and report to a run.
 * Both functions return 0, or log and return -errno. */
#pragma once

#include "cli/launch/profiler.h"

/* Once, before the first pass. With a run id of 0, the runtime only keeps PAPI's own high-level
 * code away from the counters. `workspace` is NULL for a run that has no launcher. */
int environment_load_runtime(const struct profile_plan *plan, uint64_t run_id,
                             const char *workspace);

/* `collector` may be empty. Also has MPI launchers pass everything on to other hosts. */
int environment_set_pass(unsigned pass, const char *backend, const char *collector,
                         const struct collector_address *address);

/* Prints all of them as commands for a POSIX shell. */
void environment_print(void);
