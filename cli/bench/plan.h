/* Turns a request into the list of measurements. */
#pragma once

#include "cli/bench/job.h"
#include "cli/bench/machine/topology.h"
#include "cli/bench/request.h"

/* Checks the request against the machine and the compiler's `family`, and fills in the threads and
 * levels that it leaves open. Returns 0, or -1 after logging what conflicts. */
int plan_resolve(struct request *request, const struct topology *topology,
                 const struct family_patterns *family);

/* Lists the jobs of a resolved request, by thread count and then from the widest ISA down. Their
 * functions, widths and blocks are still to be set. What an ISA lacks is named and left out.
 * Returns 0, or -1 after logging. */
int plan_jobs(const struct request *request, const struct topology *topology,
              const struct family_patterns *family, uint64_t memory_bytes, struct jobs *jobs);
