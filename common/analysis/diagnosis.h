/* Names what limits a loop, and picks the remedies that are worth trying on it. */
#pragma once

#include "common/analysis/causes.h"
#include "common/analysis/remedies.h"

struct loop_finding {
    enum cause cause;
    enum resource resource; /* that its evidence is about; RESOURCE_COUNT if it is about all */
    enum remedy remedy;
    double speedup; /* of the loop; NaN if it is unexplained */
};

enum { LOOP_FINDINGS_MAX = 4 };

struct diagnosis {
    struct loop_finding findings[LOOP_FINDINGS_MAX]; /* the main one first; there is always that */
    size_t count;
};

void diagnose(const struct studied_loop *studied, struct diagnosis *diagnosis);

/* Whether the sets that its strides fall into are why it misses. */
bool has_set_conflicts(const struct studied_loop *studied);
