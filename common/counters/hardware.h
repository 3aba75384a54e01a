/* From a request to the counters that one pass opens, on the machine that will count. */
#pragma once

#include "common/counters/plan.h"
#include "common/counters/pmu.h"

struct hardware {
    struct pmu pmu;
    struct counter_plan plan;
    struct counter_list list;          /* of the pass; without codes for PAPI's presets */
    char caveat[NOTICE_DETAIL_SIZE];   /* for a warning, or empty */
    char obstacle[NOTICE_DETAIL_SIZE]; /* after a failure: "cause; remedy" */
};

/* `presets_fit` lets PAPI's presets be the last resort; it may be NULL. Returns 0, or -errno with
 * the obstacle set. */
int hardware_prepare(struct hardware *hardware, const struct counter_request *request,
                     uint32_t pass, fit_test *presets_fit);

/* Checks that these counters can be trusted without the user's say: they count FLOPs and not an
 * estimate of them, on every core, and saw the arithmetic of a short test. Returns 0, or
 * -EOPNOTSUPP with the obstacle set. */
int hardware_check_flops(struct hardware *hardware);

/* Checks that too, and that the plan for `request` neither drops an event nor leaves a weight, a
 * width or the precision open. Returns the same. */
int hardware_check_point(struct hardware *hardware, const struct counter_request *request);

/* Says which counters these are, read by `reader`, and what their bytes rest on. */
void hardware_describe(const struct hardware *hardware, const char *reader, char *text,
                       size_t size);
