/* Sums the merged rows of a point, and judges how far the sums can be trusted. */
#pragma once

#include "common/measurement/derive.h"
#include "common/points/point.h"
#include "common/run/passes.h"

/* Zeroed but for `passes` at the start. */
struct tally {
    uint32_t passes;
    struct derived sum;
    double flops_16_bit, flops_x87;
    size_t counted_rows;
    double counted_ns, uncounted_ns, scaled_ns;
    double timed_ns, overhead_ns;
    struct time_coverage coverage;
    bool events_differ, timed_a_simulation;
};

/* Also adds the raw counts to `point`. Returns the FLOPs that it added. */
double tally_add(struct tally *tally, const struct merged_row *merged_row, struct point *point);

/* Two parts of that, for rows whose counts and times do not come in pairs. */
double tally_add_counts(struct tally *tally, const struct event_set *events, const uint64_t *counts,
                        struct point *point);
void tally_add_time(struct tally *tally, const struct run_row *timed);

/* Fills in the point's time and its parts, its hosts and its busy threads. The spans are in the
 * order of their threads, and are overwritten. */
void tally_set_times(const struct tally *tally, struct span *spans, size_t count,
                     struct point *point);

/* After that, fills in the point's FLOPs, bytes, traffic, quality and overhead. */
void tally_set_counts(const struct tally *tally, struct point *point);
