/* A point on the roofline. */
#pragma once

#include <math.h>

#include "common/analysis/verdict.h"
#include "common/measurement/measurement.h"
#include "common/measurement/metrics.h"
#include "common/measurement/quality.h"
#include "common/measurement/site.h"
#include "common/points/time_parts.h"

struct point {
    char *label;
    double flops, bytes; /* NaN when missing */
    double runtime_s;
    double time_parts[TIME_PART_COUNT];
    double overhead_s; /* an estimate of what measuring added; NaN unless it is time-inflated */
    bool lacks_rates;  /* its time is too uncertain to divide by */
    double time_s;     /* when its interval of a time series ended; else NaN */
    uint64_t calls;    /* 0 for a function or loop, */
    uint64_t samples;  /* which has these instead */
    struct code_place place; /* borrowed from the run; zeroed for other points */
    uint32_t hosts, ranks, threads;
    const char *host;        /* if it ran on one alone, else NULL; borrowed from the run */
    uint32_t busy_threads;   /* the most that ran at the same time on one host */
    uint32_t precision_bits; /* of most of its FLOPs; 0 if unknown */
    struct cache_traffic traffic;
    double mix[MIX_PART_COUNT]; /* shares; NaN when not known */
    uint32_t quality;           /* enum quality flags */
    /* The counts behind flops and bytes; NULL if too much went uncounted or the events differ
     * between processes. Borrowed from the run. */
    const struct event_set *events;
    uint64_t counts[EVENT_MAX];
    /* Set only for a report, and never stored: the roofs can be measured again. */
    enum verdict_status verdict_status;
    struct verdict verdict;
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

/* The time, if it is known well enough to divide by. */
static inline double point_trusted_seconds(const struct point *point)
{
    return point->lacks_rates ? NAN : point->runtime_s;
}

static inline double point_flops_per_second(const struct point *point)
{
    return point_ratio(point->flops, point_trusted_seconds(point));
}

static inline double point_bytes_per_second(const struct point *point)
{
    return point_ratio(point->bytes, point_trusted_seconds(point));
}

/* Above 1 when the program uses a line more than once. */
static inline double point_line_utilization(const struct point *point)
{
    return point_ratio(point->bytes, point->traffic.l1_miss_bytes);
}

/* `metrics` has a bit for each one that was asked for. */
static inline bool point_shows(const struct point *point, uint32_t metrics, enum metric metric)
{
    return (metrics & 1U << metric) && cache_traffic_gives(&point->traffic, metric);
}
