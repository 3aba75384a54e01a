/* From raw counts and what their events mean to FLOPs, bytes and cache traffic. */
#pragma once

#include "common/measurement/measurement.h"
#include "common/measurement/metrics.h"
#include "common/measurement/mix.h"

struct derived {
    double flops, bytes;
    /* By how much they can be more or less than that, for want of a weight or a width. */
    double flops_margin, bytes_margin;
    double flops_f32, flops_f64; /* those whose precision is known */
    double mix[MIX_PART_COUNT];  /* FLOPs or bytes; NaN when the events cannot tell */
    struct cache_traffic traffic;
    bool may_miss_all_flops; /* some kinds have no event, and the type was not declared */
    uint32_t quality;        /* enum quality flags; a missing value is not to be used */
};

/* `counts` has those of the first `passes` passes. */
struct derived derive(const struct event_set *set, const uint64_t *counts, uint32_t passes);

bool event_sets_equal(const struct event_set *a, const struct event_set *b);
