/* What can hold a point back, and what the analysis says of one such thing. */
#pragma once

#include <stdbool.h>

enum cause {
    CAUSE_L1, /* these five follow enum roof_level */
    CAUSE_L2,
    CAUSE_L3,
    CAUSE_L4,
    CAUSE_DRAM,
    CAUSE_OUTER_MEMORY, /* a level from L3 on, which the counters do not tell apart */
    CAUSE_COMPUTE,
    CAUSE_SCALAR,
    CAUSE_NARROW_VECTORS,
    CAUSE_DIVIDE,
    CAUSE_DEPENDENCY,
    CAUSE_INSTRUCTIONS,
    CAUSE_BRANCHES,
    CAUSE_DENORMALS,
    CAUSE_STRIDED,
    CAUSE_MEMORY_LATENCY,
    CAUSE_SHARING,
    CAUSE_IMBALANCE,
    CAUSE_UNEVEN_SPEED,
    CAUSE_SERIAL,
    CAUSE_LOW_ROOF,
    CAUSE_WAITING,
    CAUSE_OFF_CPU,
    CAUSE_KERNEL,
    CAUSE_OVERSUBSCRIBED,
    CAUSE_UNEXPLAINED,
    CAUSE_COUNT
};

struct cause_texts {
    const char *name; /* for programs */
    const char *title;
    const char *remedy; /* unless a finding has a more fitting one */
};

extern const struct cause_texts cause_texts[CAUSE_COUNT];

/* A smaller one is not worth printing. */
#define TOLD_SPEEDUP_MIN 1.05

struct finding {
    enum cause cause;
    /* Whether the code does all that this resource allows, so that only less work helps. */
    bool is_at_limit;
    /* By which the point would be faster after the remedy, and the time that this would take off
     * the run. NaN where they cannot be predicted. */
    double speedup, saving_s;
    const char *remedy; /* static */
    char loop[64]; /* file:line of the loop that it is mainly about, or its function; or empty */
    char evidence[480]; /* sentences */
};
