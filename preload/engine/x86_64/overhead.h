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
    SLOTS_OF_COMPARING_GUARD = 3,
    SLOTS_OF_GUARD = 10,
    SLOTS_OF_LOOKUP = 14,                            /* more than the branch that it stands for */
    SLOTS_OF_COMPARISON = 4 + SLOTS_OF_TAKEN_BRANCH, /* of eight bytes of generated code */
};

/* Measures the slot on the calling thread's core, which takes a few microseconds. */
uint32_t overhead_measure_slot_ps(void);

/* The slot gets longer while another thread has the other half of the core, or its clock is slow.
 * So this returns a running mean, with a new measurement in it. */
uint32_t overhead_update_slot_ps(uint32_t slot_ps);
