/* A run between its opening and its report. */
#pragma once

#include "common/wire/socket.h"

struct live_run {
    struct run_request request; /* its strings are owned */
    struct peer launcher;
    struct run run;
    bool machine_reported; /* request.machine has been replaced by that of a measured process */
    bool lost_rows;        /* for lack of memory */
};

/* Copies the request. NULL when out of memory. Freeing NULL is fine. */
struct live_run *live_run_new(const struct run_request *request, const struct peer *launcher);
void live_run_free(struct live_run *live);

void live_run_take_snapshot(struct live_run *live, const struct snapshot *snapshot);

/* Processes can differ in their backend. The run is named after one that counts, if any does.
 * NULL if none has reported. */
struct process_info *live_run_leading_process(const struct live_run *live);

struct run_progress live_run_progress(const struct live_run *live);
