/* A point on the roofline. */
#pragma once

#include <math.h>

#include "common/model/measurement.h"
#include "common/model/quality.h"

struct point {
    char *label;
    double flops, bytes; /* NaN when missing */
    double runtime_s;
    uint64_t calls;
    uint32_t ranks, threads;
    uint32_t quality; /* enum quality flags */
    /* The counts behind flops and bytes; NULL if those are missing or the events differ between
     * processes. Borrowed from the run. */
    const struct event_set *events;
    uint64_t counts[EVENT_MAX];
};

struct points {
    struct point *items;
    size_t count;
};

/* The derived values are NaN when an input is missing or the divisor is 0. */
static inline double point_ratio(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : NAN;
}

static inline double point_intensity(const struct point *point)
{
    return point_ratio(point->flops, point->bytes);
}

static inline double point_flops_per_second(const struct point *point)
{
    return point_ratio(point->flops, point->runtime_s);
}

static inline double point_bytes_per_second(const struct point *point)
{
    return point_ratio(point->bytes, point->runtime_s);
}
