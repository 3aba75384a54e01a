/* The kernels that time one kind of instruction for the machine's rates. */
#pragma once

#include "cli/bench/kernels/patterns.h"
#include "common/roofs/rates.h"

/* The eight bytes that fill the vector at a kernel's last argument. They have many significant
 * bits, as a divider may finish early on a simple number, and are so near 1 that a chain of
 * multiplications or divisions stays among the ordinary numbers. */
#define NEARLY_ONE_F32 UINT64_C(0x3f8000013f800001)
#define NEARLY_ONE_F64 UINT64_C(0x3ff0000000000123)
/* It stays subnormal when it is multiplied or divided by the data, which is about 1/2000. */
#define SUBNORMAL_F64 UINT64_C(0x0000000123456789)

enum rate_data {
    DATA_IN_L1,
    DATA_SUBNORMAL, /* the rate is the extra time when the operand is SUBNORMAL_F64 */
    DATA_IN_DRAM,   /* a block has a line for each of its copies */
};

/* A block is copies of `body`, in the notation of patterns.h. In each, @k is the copy's number and
 * @d the next of `registers`. Before the loops, vector register 1 holds the operand, and the others
 * below RATE_VECTOR_REGISTERS hold ordinary numbers below 1. Both of the first two streams start
 * at the data. */
struct rate_pattern {
    size_t rate; /* its MACHINE_RATE_INDEX. Of several patterns, the first that runs counts */
    enum isa isa;
    const char *body;
    const char *setup, *start_pass;
    enum data_type type; /* of the operand: TYPE_F32, or else TYPE_F64 */
    enum rate_data data;
    struct register_range registers; /* zeroed for the vector registers from 4 on */
    unsigned copies;                 /* 0 for RATE_COPIES */
    unsigned operations;             /* that the rate counts in a block; 0 for one in each copy */
    unsigned least_cycles; /* of an operation on any CPU of the family, where it bounds the cycle */
    unsigned other_cycles; /* that a chain spends on other things for each operation */
};

enum { RATE_COPIES = 48, RATE_VECTOR_REGISTERS = 16 };

static inline unsigned rate_pattern_copies(const struct rate_pattern *pattern)
{
    return pattern->copies ? pattern->copies : RATE_COPIES;
}

/* Each ends in a pattern without a body. */
extern const struct rate_pattern x86_rate_patterns[], arm_rate_patterns[];

/* The body of a function, for the caller to free; NULL without memory. */
char *rate_assembly(const struct rate_pattern *pattern);
