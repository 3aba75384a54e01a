/* Loops whose FLOPs and bytes are known, to check the backends against. Each step loads two
 * operands, multiplies and adds each lane, and stores one operand. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/measurement/isa.h"

struct known_kernel {
    const char *name; /* NULL ends the list */
    enum isa isa;
    enum data_type type;
    unsigned operand_bytes;
    bool (*is_supported)(void); /* NULL: always */
    void (*run)(uint64_t steps);
};

/* Those of this machine's architecture. */
extern const struct known_kernel known_kernels[];

static inline double known_kernel_flops(const struct known_kernel *kernel, uint64_t steps)
{
    return 2.0 * kernel->operand_bytes / data_type_bytes(kernel->type) * (double)steps;
}

static inline double known_kernel_bytes(const struct known_kernel *kernel, uint64_t steps)
{
    return 3.0 * kernel->operand_bytes * (double)steps;
}

/* Runs it as a region, if the runtime is there. */
void known_kernel_measure(const struct known_kernel *kernel, uint64_t steps);
