/* Joins the passes of a run. Under --merge-runs each pass has counted some of the events, or has
 * run natively for the times. */
#pragma once

#include "common/run/run.h"

/* One region on one thread, over all passes. */
struct merged_row {
    const struct run_row *counted; /* of the first pass */
    const struct run_row *timed;   /* the same row, unless a native pass supplied the times */
    const uint64_t *counts; /* one for each event; they last as long as the merged rows' items */
    double uncounted_share, scaled_share; /* of the time, in the pass where it is largest */
    bool incomplete;
};

struct merged_rows {
    struct merged_row *items; /* the caller frees it; the rows are borrowed from the run */
    size_t count;
    uint32_t passes; /* that the merged rows hold */
    /* A row that has no twin of the same rank, thread, name, calls and events in each other pass,
     * or NULL. A row that only helped needs none. If there is one, the merged rows hold the first
     * pass alone. */
    const struct run_row *unmatched;
    const struct run *run; /* for its code rows, which make no merged rows; NULL in a subset */
};

/* The run must be labelled. Returns 0 or -ENOMEM. */
int merged_rows_from_run(const struct run *run, uint32_t passes, struct merged_rows *merged);

/* The pass that gives the times. */
uint32_t merged_rows_timed_pass(const struct merged_rows *merged);
