/* What a point inherits from its loops: their findings, and the levels that served its bytes. */
#pragma once

#include "common/analysis/causes.h"
#include "common/analysis/workload.h"
#include "common/points/point.h"

enum { INHERITED_FINDINGS_MAX = 4 };

struct loop_advice {
    /* The cause of most of its time comes first. Their speedups are of its own work alone, and they
     * have no savings yet. There are none if too little of that work was in known loops. */
    struct finding findings[INHERITED_FINDINGS_MAX];
    size_t count;
    struct cache_traffic traffic; /* an estimate; zeroed if windows saw too few of its bytes */
    /* The share of its own work's time that each resource needs; if it has findings. */
    double shares[RESOURCE_COUNT];
    double needed_share;   /* by all of them together */
    double observed_share; /* that was in loops which a window has replayed */
};

extern const char *const resource_names[RESOURCE_COUNT];

void loop_advice_give(const struct point *point, const struct roofs *roofs,
                      const struct machine_model *model, struct loop_advice *advice);
