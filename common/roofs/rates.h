/* What a machine's core and memory can do beside its roofs. docs/benchmark.md has the methods. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "common/roofs/roof.h"

struct machine_rate {
    double value;           /* NAN if it is missing */
    char doubt[DOUBT_SIZE]; /* why it may be wrong, to follow "because"; empty if sound */
};

static inline bool machine_rate_is_sound(const struct machine_rate *rate)
{
    return !isnan(rate->value) && !*rate->doubt;
}

enum rate_width { RATE_SCALAR, RATE_128, RATE_256, RATE_512, RATE_WIDTH_COUNT };

/* Of a floating-point or an integer operand. */
enum rate_precision { RATE_32_BITS, RATE_64_BITS, RATE_PRECISION_COUNT };

/* The time from an instruction's operand to its result. Where there is no choice, it is f64. */
struct operation_latencies {
    struct machine_rate fp_add, fp_multiply, fma;
    struct machine_rate divide[RATE_PRECISION_COUNT], square_root[RATE_PRECISION_COUNT];
    struct machine_rate convert;   /* the mean of integer to FP and back, registers included */
    struct machine_rate vector_op; /* such as an integer add or an exclusive or */
    struct machine_rate shuffle;   /* across the lanes of the widest vector */
    struct machine_rate integer_multiply, integer_divide;
    /* A store and the load that reads it. Some cores rename an integer's, which is then near 0. */
    struct machine_rate fp_store_to_load, integer_store_to_load;
    struct machine_rate locked_update; /* an atomic read-modify-write of a line in the own L1 */
};

/* With data that sits in one level, on the pages that malloc gives a program. */
struct level_rates {
    struct machine_rate load_latency; /* of a random load whose address the one before gave */
    struct machine_rate random_load;  /* of one among independent ones */
    /* For 64 bytes of a sequential stream of the widest vectors. A write includes the read that
     * allocates its line, and the write-back. */
    struct machine_rate line_read, line_write;
    struct machine_rate strided_line;      /* for a load, where they are 3 lines apart */
    struct machine_rate page_strided_line; /* the same, 67 lines apart */
};

/* Values are seconds, unless a comment says otherwise. Those outside `latency` and `levels` are for
 * one instruction among independent ones. All but the last two times are of one core alone. It has
 * only members of struct machine_rate, so they can be numbered. */
struct machine_rates {
    struct machine_rate cycle;       /* a dependent integer add */
    struct machine_rate instruction; /* in a loop of arithmetic, loads, stores and its branch */
    struct machine_rate integer_op, taken_branch;
    struct machine_rate integer_load, integer_store; /* of a general register, in L1 */
    struct machine_rate load[RATE_WIDTH_COUNT], store[RATE_WIDTH_COUNT];
    struct machine_rate shuffle;        /* across the lanes of the widest vector */
    struct machine_rate gather_element; /* for each f64, in L1 */
    struct machine_rate fp_add[RATE_WIDTH_COUNT], fp_multiply[RATE_WIDTH_COUNT];
    struct machine_rate fma[RATE_WIDTH_COUNT];
    struct machine_rate divide[RATE_PRECISION_COUNT][RATE_WIDTH_COUNT];
    struct machine_rate square_root[RATE_PRECISION_COUNT][RATE_WIDTH_COUNT];
    struct machine_rate integer_divide[RATE_PRECISION_COUNT];
    struct operation_latencies latency;
    struct level_rates levels[LEVEL_COUNT];
    struct machine_rate line_streamed; /* for 64 bytes of non-temporal stores to DRAM */
    /* These are extra time, and may be 0: for each miss, and for each instruction with a subnormal
     * operand and result. */
    struct machine_rate branch_miss;
    struct machine_rate subnormal_add, subnormal_multiply, subnormal_divide;
    struct machine_rate shared_line; /* to get a line that another core has written */
    struct machine_rate
        shared_store; /* a plain increment, while another core does so in its line */
    struct machine_rate capacity[LEVEL_DRAM];      /* bytes that a cache holds for one thread */
    struct machine_rate associativity[LEVEL_DRAM]; /* ways, as the system reports them */
};

enum { MACHINE_RATE_COUNT = sizeof(struct machine_rates) / sizeof(struct machine_rate) };

/* The number of a member, below MACHINE_RATE_COUNT. */
#define MACHINE_RATE_INDEX(member)                                                                 \
    (offsetof(struct machine_rates, member) / sizeof(struct machine_rate))

/* Like strchr, it leaves it to the caller to keep a const. */
static inline struct machine_rate *machine_rate_at(const struct machine_rates *rates, size_t index)
{
    return (struct machine_rate *)((const char *)rates + index * sizeof(struct machine_rate));
}

struct machine_rate_name {
    char text[48];
};

/* As result files spell it: "cycle", "divide.f64.256", "load_latency.L2". */
struct machine_rate_name machine_rate_name(size_t index);

/* Rates that are all missing, to copy or to point at. */
const struct machine_rates *machine_rates_missing(void);

/* The rates that were loaded with the roofs. Borrowed, and never NULL: where there are none, as in
 * older files, all are missing. */
const struct machine_rates *roofs_rates(const struct roofs *roofs);
