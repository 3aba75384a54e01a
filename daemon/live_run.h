/* A run between its opening and its report. */
#pragma once

#include "common/machine/name.h"
#include "common/wire/socket.h"
#include "daemon/symbols/places.h"
#include "daemon/view/timeline.h"

struct live_run {
    struct run_request request; /* its strings are owned */
    struct peer launcher;
    struct run run;
    struct place_finder places;
    struct timeline timeline; /* empty unless a dashboard samples it */
    uint64_t opened_ns;       /* monotonic */
    uint64_t snapshots;       /* taken in so far */
    bool machine_reported;    /* request.machine has been replaced by that of a measured process */
    bool lost_rows;           /* for lack of memory */
};

/* Copies the request. NULL when out of memory. Freeing NULL is fine. */
struct live_run *live_run_new(const struct run_request *request, const struct peer *launcher);
void live_run_free(struct live_run *live);

void live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot);

/* Processes can differ in their backend. The run is named after one that counts, if any does.
 * NULL if none has reported. */
struct process_info *live_run_leading_process(const struct live_run *live);

/* Its machine's subfolder. Borrowed from the run, or from `derived`. */
const char *live_run_machine(const struct live_run *live, struct machine_name *derived);

struct run_progress live_run_progress(const struct live_run *live);

/* What its first pass has measured so far. Returns 0 or -ENOMEM; the caller frees the items. */
int live_run_samples(struct live_run *live, struct samples *samples);

/* Adds the present moment to the timeline. Intervals need none: they are a timeline. */
void live_run_extend_timeline(struct live_run *live);
