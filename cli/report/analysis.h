/* A run's points in the order of what fixing them would save, each with its advice. */
#pragma once

#include "cli/runs/opened_run.h"
#include "common/analysis/advice.h"

struct ranked_point {
    const struct mark *mark;
    const char *name;
    enum verdict_status status;
    struct verdict verdict;
    double saving_s; /* NaN without a verdict */
    struct balance balance;
    struct advice advice;
};

/* It borrows the run and the judge. */
struct analysis {
    struct opened_run *run;
    const struct judge *judge;
    enum aggregation mode;
    const struct marks *marks;
    struct ranked_point *points;
    size_t count;
    size_t top; /* how many of them the text explains and a figure names */
};

/* Fills the rest, given the run, the judge, the mode and `top`. Returns 0, or -errno after logging
 * it; either way the caller frees `points`. */
int analysis_rank(struct analysis *analysis);

static inline bool point_is_judged(const struct ranked_point *point)
{
    return point->status == VERDICT_GIVEN;
}

/* The judged point that takes longest, whose roof a figure shows. NULL if none is judged. */
const struct ranked_point *analysis_leader(const struct analysis *analysis);

/* docs/reports.md describes it. NULL when out of memory. */
json_object *analysis_to_json(const struct analysis *analysis);
