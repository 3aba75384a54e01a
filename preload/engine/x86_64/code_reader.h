/* Reads x86-64 code for the finder of loops and spins. */
#pragma once

#include "preload/code/reader.h"
#include "preload/engine/x86_64/instruction.h"

extern const struct code_reader x86_code_reader;

/* The slot of the linker's tables that a jump or call goes through, itself or by way of a stub; or
 * 0. */
uintptr_t slot_behind(const struct instruction *branch, const struct module *module);

/* Whether it is the jump of the linker's stub for sched_yield. */
static inline bool jumps_to_yield(const struct instruction *branch, const struct module *module)
{
    return module->yield_slot && branch->flow == FLOW_JUMP_INDIRECT &&
           instruction_relative_address(branch) == module->yield_slot;
}
