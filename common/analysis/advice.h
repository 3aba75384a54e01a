/* What holds a point back and what to try, from its loops, its verdict and its times.
 * docs/reports.md has the rules in words. */
#pragma once

#include "common/analysis/loop_advice.h"
#include "common/analysis/verdict.h"

struct evidence {
    const struct verdict_input *point;
    const struct verdict *verdict;   /* NULL without one */
    const struct loop_advice *loops; /* NULL if the engine knows none of its loops */
    bool is_counted_by_engine, is_function;
    bool is_the_rest; /* of the code, which is no one place to change */
    /* The functions that have most of its waiting, and of the run's between MPI's start and end.
     * NULL or empty if none does. */
    const char *main_wait, *runs_main_wait;
    double line_utilization; /* NaN when not known */
    struct balance balance;
    bool takes_turns;   /* its threads are more than its CPUs, and had to wait for them */
    double run_threads; /* that the whole run kept busy at one time, over all hosts */
    double run_cpus;    /* that those could use; 0 if that is not known */
    double own_threads; /* that the point kept busy */
};

enum { FINDINGS_MAX = 6 };

struct advice {
    struct finding findings[FINDINGS_MAX]; /* the main cause first */
    size_t count;
    bool is_from_loops; /* rather than from its totals */
    double gain_s;      /* the most that one of them would save; NaN if none can tell */
};

void advice_give(const struct evidence *evidence, struct advice *advice);
