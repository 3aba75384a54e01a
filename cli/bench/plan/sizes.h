/* How much data a thread gets, so that it sits in one level of the memory hierarchy. */
#pragma once

#include "cli/bench/machine/topology.h"

enum { SWEEP_SIZES = 48 };

/* All sizes are bytes per thread. `memory_bytes` is what all the threads may fill together. */

uint64_t size_for_level(const struct topology *topology, enum roof_level level, uint32_t threads,
                        uint64_t memory_bytes);

uint64_t size_for_sweep(const struct topology *topology, uint32_t index, uint32_t threads,
                        uint64_t memory_bytes);

enum roof_level level_holding(const struct topology *topology, uint64_t bytes, uint32_t threads);

/* Whether a pass over `bytes` leaves next to nothing in the caches for the next one. */
bool size_exceeds_caches(const struct topology *topology, uint64_t bytes, uint32_t threads);
