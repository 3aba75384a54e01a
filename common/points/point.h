/* A point on the roofline, whether it was made from rows or read from a record. */
#pragma once

#include <math.h>

#include "common/measurement/measurement.h"
#include "common/measurement/metrics.h"
#include "common/measurement/mix.h"
#include "common/measurement/quality.h"
#include "common/measurement/range.h"
#include "common/measurement/site.h"
#include "common/points/balance.h"
#include "common/points/loops.h"
#include "common/points/time_parts.h"

/* A real number that is not known is NaN, and a count that is not known is 0. */
struct point {
    char *label;             /* as a record has it; owned */
    const char *name;        /* these two are set by points_name; a part of the label, or static */
    char *short_name;        /* owned; NULL where it is the name */
    struct code_place place; /* owned; zeroed unless it is a function or a loop */
    bool includes_callees;   /* of its function */

    double flops, bytes, runtime_s;
    uint64_t instructions; /* only the engine counts them */
    /* Zeroed unless the number is known only as a range. It is then NaN, as is all that follows
     * from it, so that nothing can take a guess for it. point_range has the bounds of those. */
    struct value_range flops_range, bytes_range;
    bool lacks_rates; /* its time is too uncertain to divide by */
    /* Set by point_set_ratios. A record that was converted from CSV has these and no totals. */
    double intensity, flops_per_second, bytes_per_second;
    double line_utilization; /* above 1 when the program uses a line more than once */

    double time_parts[TIME_PART_COUNT];
    double overhead_s; /* an estimate of what measuring added; NaN unless it is time-inflated */
    double time_s;     /* when its interval of a time series ended; else NaN */
    uint64_t calls;    /* 0 for a function or loop, */
    uint64_t samples;  /* which has these instead */
    uint32_t hosts, ranks, threads;
    uint32_t busy_threads; /* the most that ran at the same time on one host */
    struct usable_cpus usable;
    double cpu_s; /* of all its threads together; 0 if not known */
    struct balance balance;
    uint32_t precision_bits; /* of most of its FLOPs */
    struct cache_traffic traffic;
    double mix[MIX_PART_COUNT]; /* shares */
    uint32_t quality;           /* enum quality flags */
    struct point_loops loops;   /* owned */

    /* The rest is for the run's record. The pointers are borrowed from the run. */
    const char *host; /* NULL unless it ran on one alone */
    /* The counts behind flops and bytes; NULL if too much went uncounted or the events differ
     * between processes. */
    const struct event_set *events;
    uint64_t counts[EVENT_MAX];
};

struct points {
    struct point *items;
    size_t count;
};

/* Works out the intensity, the rates and the line utilization from the totals. */
void point_set_ratios(struct point *point);

enum measure {
    MEASURE_FLOPS,
    MEASURE_BYTES,
    MEASURE_INTENSITY,
    MEASURE_FLOPS_PER_SECOND,
    MEASURE_BYTES_PER_SECOND,
    MEASURE_COUNT
};

/* Whether the measure is plain, a range or missing. */
struct value_range point_range(const struct point *point, enum measure measure);

/* The same in the units that reports have: rates in 10^9 a second. */
static inline struct value_range point_shown_range(const struct point *point, enum measure measure)
{
    struct value_range range = point_range(point, measure);
    double unit = measure >= MEASURE_FLOPS_PER_SECOND ? 1e9 : 1;

    return (struct value_range){ range.least / unit, range.most / unit };
}

/* Frees what it owns. */
void point_clear(struct point *point);

/* Takes over what the point owns. Returns 0, or -ENOMEM with the point cleared; a NULL label counts
 * as a lack of memory. */
int points_append(struct points *points, struct point *point);

void points_free(struct points *points);

/* For qsort. */
int points_compare_slowest_first(const void *left, const void *right);

/* NaN when an input is missing or the divisor is 0. */
static inline double point_ratio(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : NAN;
}

/* The totals, or for a point that has only rates, what those come to over its time. */
double point_flops_done(const struct point *point);
double point_bytes_moved(const struct point *point);

/* Whether its busy threads are more than the CPUs that they could use. */
static inline bool point_is_oversubscribed(const struct point *point)
{
    return point->usable.cpus > 0 && point->busy_threads > point->usable.cpus;
}

/* The least time in which its threads could get their CPU time. 0 if that is not known. */
double point_shared_cpu_seconds(const struct point *point);

/* Over all hosts. */
double point_busy_threads(const struct point *point);

/* Whether it has a place on logarithmic axes. */
bool point_is_plotted(const struct point *point);

/* Whether it has no place there, but a range of them. */
bool point_is_plotted_as_range(const struct point *point);

static inline bool point_is_drawn(const struct point *point)
{
    return point_is_plotted(point) || point_is_plotted_as_range(point);
}

/* Whether the share of each cache level is known. */
bool point_has_residency(const struct point *point);

/* `metrics` has a bit for each one that was asked for. */
bool point_shows(const struct point *point, uint32_t metrics, enum metric metric);
