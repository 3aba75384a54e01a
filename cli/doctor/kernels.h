/* Loops whose FLOPs and bytes are known, to check the backends against. Each step loads two
 * operands, multiplies and adds each lane, and stores one operand. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/measurement/isa.h"

enum kernel_access {
    ACCESS_PLAIN,
    /* Counters may take these for accesses of a whole operand each. */
    ACCESS_BROADCAST, /* one of the loads reads a single lane */
    ACCESS_PREFETCH,  /* each step also has a software prefetch */
    ACCESS_PAIR,      /* one instruction does both loads */
};

struct known_kernel {
    const char *name; /* NULL ends the list */
    enum isa isa;
    enum data_type type;
    enum kernel_access access;
    bool (*is_supported)(void); /* NULL: always */
    void (*run)(uint64_t steps);
};

/* Those of this machine's architecture. */
extern const struct known_kernel known_kernels[];

/* These two are only for a kernel that is supported. */
double known_kernel_flops(const struct known_kernel *kernel, uint64_t steps);
double known_kernel_bytes(const struct known_kernel *kernel, uint64_t steps);

/* Runs it, as a region if the runtime is there. */
void known_kernel_measure(const struct known_kernel *kernel, uint64_t steps);
