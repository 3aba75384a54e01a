/* Answers the messages of launchers and runtimes, and keeps their runs. One thread calls these
 * functions, and holds the lock when it does, except for collector_wait. They may let go of it
 * while they store a run. */
#pragma once

#include <pthread.h>

#include "daemon/collector/listener.h"
#include "daemon/collector/live_run.h"

struct collector {
    struct listener *listener; /* borrowed */
    const char *results_dir;   /* borrowed */
    bool is_private;           /* serves one launcher, and ends with it */
    size_t bytes_max;          /* for all runs */
    pthread_mutex_t lock;      /* held around any use of the runs */
    struct live_run **runs;
    size_t run_count;
    uint64_t woke_ns, next_tending_ns; /* monotonic */
    bool was_busy;                     /* it had more messages than time */
    uint64_t drained_ns;               /* monotonic; when no message was last waiting */
};

/* Waits until there is something to do, or `wait_ms` have passed unless that is -1. Returns false
 * once `stop_request` is readable. */
bool collector_wait(struct collector *collector, int stop_request, long wait_ms);

/* Handles the waiting messages, for a bounded time. */
void collector_serve(struct collector *collector);

/* Handles one message, and answers `peer`. */
void collector_handle(struct collector *collector, const struct peer *peer,
                      const struct message *message);

/* Stores the runs that are still open, marked incomplete, and frees them. */
void collector_abandon_runs(struct collector *collector);

/* Extends the timelines that are due. The caller holds the collector's lock. Returns the
 * milliseconds until the next is due, or -1 without live runs. */
long collector_sample_timelines(struct collector *collector);
