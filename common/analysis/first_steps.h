/* The two or three changes that would take most time off a run. */
#pragma once

#include "common/analysis/analysis.h"

enum { FIRST_STEPS_MAX = 3 };

struct first_step {
    size_t point_index;   /* in the view */
    size_t finding_index; /* in that point's advice */
    struct finding finding;
};

struct first_steps {
    struct first_step items[FIRST_STEPS_MAX]; /* the best first; no two are the same change */
    size_t count;
};

struct first_steps first_steps_of(const struct analysis *analysis);
