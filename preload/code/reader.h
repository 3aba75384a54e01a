/* How the finder of loops reads machine code. A counting engine supplies this for its CPU; without
 * one, sites are whole functions. Neither function allocates or locks. */
#pragma once

#include "preload/code/modules.h"

enum step_kind {
    STEP_ON, /* to the next instruction, after a call too */
    STEP_JUMP_IF,
    STEP_JUMP,
    STEP_JUMP_INDIRECT,
    STEP_END, /* a return, or a trap */
};

struct step {
    uintptr_t next_pc, target;
    enum step_kind kind;
    bool is_padding; /* it may be there only for alignment */
    bool yields;     /* it tells the CPU or the kernel that the thread is spinning */
};

struct code_range {
    uintptr_t start, end;
};

struct code_reader {
    /* Reads no byte at or past `limit`. What is no instruction is a step to the next byte. One step
     * may cover several instructions that only go on. */
    void (*read_step)(const struct module *module, uintptr_t pc, uintptr_t limit,
                      struct step *step);
    /* Whether going round these ranges, in their order, does nothing but wait for another thread.
     */
    bool (*only_waits)(const struct module *module, const struct code_range *cycle, size_t count);
};
