/* A point as the dashboard and the reports show it, whether it comes from raw rows or from a stored
 * record. */
#pragma once

#include "common/files/json.h"
#include "common/points/aggregate.h"

/* Every number is NaN when it is not known. */
struct mark {
    char *label;
    struct code_place place; /* owned; zeroed unless it is a function or loop */
    double samples;
    double mix[MIX_PART_COUNT]; /* shares */
    double flops, bytes, seconds;
    double time_parts[TIME_PART_COUNT], overhead_s; /* as a point has them */
    double intensity, flops_per_second, bytes_per_second;
    double end_s; /* when its interval of a time series ended */
    double calls, ranks, threads;
    double busy_threads; /* over all hosts */
    double line_utilization;
    unsigned cache_levels;              /* as in cache_traffic; 0 without residency */
    double residency[CACHE_LEVELS + 1]; /* shares of the bytes */
    uint32_t quality;
    struct verdict_input verdict_input;
};

struct marks {
    struct mark *items;
    size_t count;
    double total_s;                                /* what a time share is a share of */
    double total_flops, total_bytes, busy_threads; /* of the whole run too */
    double total_parts[TIME_PART_COUNT];
};

/* The points of `samples`, which it reorders. Returns 0 or -ENOMEM; either way the caller calls
 * marks_free. */
int marks_from_samples(struct samples *samples, enum aggregation mode, const char *app_name,
                       struct marks *marks);

/* The points of a line of applications.jsonl. As above, or -EINVAL if one of them is no object. */
int marks_from_record(json_object *record, struct marks *marks);

void marks_free(struct marks *marks);

#define WHOLE_RUN_NAME "(whole run)"

/* The label without the application's name, so that it means the same in any run. Borrowed. */
const char *mark_name(const struct mark *mark, const char *app_name);

/* Whether it has a place on logarithmic axes. Only a damaged record is beyond their range. */
static inline bool mark_is_plotted(const struct mark *mark)
{
    const double range = 1e30;

    return mark->intensity > 1 / range && mark->intensity < range &&
           mark->flops_per_second > 1 / range && mark->flops_per_second < range;
}

/* What marks are judged by. */
struct judge {
    struct roofs roofs;
    unsigned precision_bits; /* for marks that do not know theirs; may be 0 */
};

/* An array of the words of enum quality flags. */
json_object *quality_to_json(uint32_t quality);

/* NULL without a verdict. */
json_object *mark_verdict_to_json(const struct mark *mark, const struct judge *judge);

json_object *mark_to_json(const struct mark *mark, double total_s, const struct judge *judge);
