#pragma once

#include <stdint.h>

/* The registers that finding a function's caller needs. */
struct frame_registers {
    uintptr_t pc, stack_pointer, frame_pointer;
    uintptr_t link; /* the return address, on a CPU that keeps it in a register; else 0 */
};
