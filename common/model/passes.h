/* Joins the passes of a run: the counts of one row with the times of its native twin. */
#pragma once

#include "common/model/run.h"

struct sample {
    const struct run_row *counted;
    const struct run_row *timed; /* the same row, unless a native pass supplied the times */
};

struct samples {
    struct sample *items; /* the caller frees it; the rows are borrowed from the run */
    size_t count;
    /* A row with no twin of the same rank, thread, name and calls in the other pass, or NULL.
     * If there is one, every sample keeps the times of the counted pass. */
    const struct run_row *unmatched;
};

/* The run must be labelled. Returns 0 or -ENOMEM. */
int samples_from_run(const struct run *run, bool with_timed_pass, struct samples *samples);
