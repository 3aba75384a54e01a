/* What translated code takes more or less than the program's own, for the time-inflated flag. The
 * unit is an issue slot: the time in which this core starts one simple instruction. The weights are
 * fitted to test/bench/engine, which fails when they flag the wrong kernels. */
#pragma once

#include <stdint.h>

enum {
    SLOTS_OF_TAKEN_BRANCH = 4,
    SLOTS_OF_CALL_OR_RETURN = 9,
    SLOTS_OF_COUNT = 3,
    SLOTS_OF_SPILL = 4, /* with its restoring */
    SLOTS_OF_FAR_ADDRESS = 3,
    SLOTS_OF_COUNTDOWN = 6,
    SLOTS_OF_EARLY_GUARD = 3,
    SLOTS_OF_GUARD = 7,
    SLOTS_OF_LOOKUP = 14,                            /* more than the branch that it stands for */
    SLOTS_OF_COMPARISON = 4 + SLOTS_OF_TAKEN_BRANCH, /* of eight bytes of generated code */
};

/* Measures the slot, once for each process. That takes a few microseconds. */
void overhead_calibrate(void);

uint32_t overhead_in_ps(uint32_t slots);
