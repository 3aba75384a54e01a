/* Turns the options into the list of measurements. */
#pragma once

#include "cli/bench/machine/topology.h"
#include "cli/bench/plan/config.h"
#include "cli/bench/plan/measurement.h"

/* Checks the config against the machine and the compiler's `family`, and fills in the threads and
 * levels that it leaves open. Returns 0, or -errno after logging what conflicts. */
int plan_resolve(struct benchmark_config *config, const struct topology *topology,
                 const struct family_patterns *family);

/* Lists the measurements of a resolved config, by thread count and then from the widest ISA down.
 * Their functions, widths and blocks are still to be set. What an ISA lacks is named and left out.
 * Returns 0, or -errno after logging. */
int plan_measurements(const struct benchmark_config *config, const struct topology *topology,
                      const struct family_patterns *family, uint64_t memory_bytes,
                      struct measurements *measurements);
