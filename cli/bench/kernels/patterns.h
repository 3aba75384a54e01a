/* An ISA as a table of assembly patterns. A kernel is called as
 *
 *     uint64_t kernel(void *stream0, void *stream1, void *stream2, uint64_t blocks,
 *                     uint64_t passes, const void *ones);
 *
 * In a pattern, ";" separates instructions, and these stand for values:
 *
 *     @d  the number of the register that is loaded, stored or accumulated in
 *     @o  that of a register whose lanes hold 1       @s  that of a scratch register
 *     @p  a stream's cursor                           @b  the register with its start
 *     @n  an offset or a step in bytes                @k  the same in operands
 *     @r  the operands of a step that `after_access` has not yet passed
 *     @l  the bytes of an operand that were asked for, or -1; @e the same in elements
 *     @m  the register grouping (LMUL) */
#pragma once

#include "common/roofs/roof.h"

enum { STREAM_COUNT = 3 };

struct family_patterns {
    const char *name;
    const char *machines[3]; /* how `cc -dumpmachine` and `uname -m` start */
    const char *cursors[STREAM_COUNT], *starts[STREAM_COUNT], *ones;
    const char *enter, *leave;
    const char *start_pass;           /* sets the count of blocks */
    const char *end_block, *end_pass; /* count down, and branch to 2b and to 1b */
    const char *rewind;               /* a cursor, after a pass in steps of @n */
    const char *clock_add;            /* takes one cycle, and waits for the one before */
    const char *clock_multiply;       /* waits too */
    int least_multiply_cycles;        /* on any CPU of the family */
    const struct rate_pattern *rates; /* of rate_patterns.h; NULL if it has none */
};

struct register_range {
    unsigned first, count;
};

/* A NULL pattern is something that the ISA lacks. */
struct type_patterns {
    const char *load, *store;
    const char *operations[OP_COUNT];
    const char *setup;
};

struct isa_patterns {
    const struct family_patterns *family;
    /* Faults on a CPU without the ISA. If the CPU sets the width, it returns that in bytes. */
    const char *probe;
    const char *enter, *leave; /* inside the family's */
    const char *after_access, *advance;
    struct register_range float_registers, integer_registers;
    bool groups_registers;
    struct type_patterns types[TYPE_COUNT];
};

extern const struct isa_patterns x86_scalar, x86_sse, x86_avx, x86_avx2, x86_avx512;
extern const struct isa_patterns arm_scalar, arm_neon, arm_sve, riscv_scalar, riscv_rvv;

/* NULL for an ISA that has no kernels. */
const struct isa_patterns *patterns_of(enum isa isa);

/* The family of a name such as "aarch64-linux-gnu", or NULL. */
const struct family_patterns *family_of_machine(const char *machine);
