/* A profiled run's dealings with its collector. Each function that returns an int logs a failure.
 */
#pragma once

#include "cli/launch/profiler_state.h"

/* Finds or starts a collector, and has it listen for other hosts if the run needs that. */
int collection_connect(struct profiler *profiler);

/* Opening a run twice is harmless. */
int collection_open_run(struct profiler *profiler);

/* Delivers all that this host has measured, to a new collector if the old one has gone. */
int collection_deliver(struct profiler *profiler);

int collection_ask_progress(struct profiler *profiler, struct run_progress *progress);

/* The caller releases the report. */
int collection_close_run(struct profiler *profiler, struct message *report);

/* Delivers and closes the run into a journal for carm import, in place of a collector. */
int collection_leave_for_import(struct profiler *profiler);
