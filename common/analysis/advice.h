/* What holds a point back and what to try, from its verdict and the run's other evidence.
 * docs/reports.md has the rules in words. */
#pragma once

#include "common/analysis/verdict.h"

enum cause {
    CAUSE_L1, /* these five follow enum roof_level */
    CAUSE_L2,
    CAUSE_L3,
    CAUSE_L4,
    CAUSE_DRAM,
    CAUSE_OUTER_MEMORY,  /* a level from L3 on, which the counters do not tell apart */
    CAUSE_LOW_INTENSITY, /* it lies under the slopes, and no more is known */
    CAUSE_COMPUTE,
    CAUSE_SCALAR,
    CAUSE_NARROW_VECTORS,
    CAUSE_STRIDED,
    CAUSE_IMBALANCE,
    CAUSE_UNEVEN_SPEED,
    CAUSE_SERIAL,
    CAUSE_LATENCY,
    CAUSE_LOW_ROOF,
    CAUSE_WAITING,
    CAUSE_OFF_CPU,
    CAUSE_KERNEL,
    CAUSE_OVERSUBSCRIBED,
    CAUSE_COUNT
};

struct cause_texts {
    const char *name; /* for programs */
    const char *title, *remedy;
};

extern const struct cause_texts cause_texts[CAUSE_COUNT];

struct evidence {
    const struct verdict_input *point;
    const struct verdict *verdict; /* NULL without one */
    double line_utilization;       /* NaN when not known */
    struct balance balance;
    bool takes_turns;   /* its threads are more than its CPUs, and had to wait for them */
    double run_threads; /* that the whole run kept busy at one time, over all hosts */
    double own_threads; /* likewise for the point */
};

struct finding {
    enum cause cause;
    char evidence[240]; /* a sentence */
};

enum { FINDINGS_MAX = 6 };

struct advice {
    struct finding findings[FINDINGS_MAX]; /* the main cause first */
    size_t count;
};

void advice_give(const struct evidence *evidence, struct advice *advice);
