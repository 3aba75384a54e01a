/* What a roof gives on another number of cores than it was measured on. */
#pragma once

#include "common/roofs/roof.h"

/* Factors for its ceilings. */
struct roof_scale {
    double compute, memory[LEVEL_COUNT];
    /* Cores share the level, and it was measured only on fewer. Its factor is then too low by an
     * unknown amount. */
    bool is_unmeasured[LEVEL_COUNT];
};

/* For threads that could use `cpus` CPUs of `cores` cores; either may be a fraction. The other
 * `roofs` tell where a shared level saturates. */
struct roof_scale roof_scale_to(const struct roofs *roofs, const struct roof *roof, double cpus,
                                double cores);
