/* Answers the messages of launchers and runtimes, and keeps their runs. One thread, the message
 * thread, calls these functions. Other threads reach the runs through live_access.h. */
#pragma once

#include <pthread.h>

#include "daemon/collector/listener.h"
#include "daemon/collector/live_run.h"

struct collector {
    struct listener *listener; /* borrowed */
    const char *results_dir;   /* borrowed */
    bool is_private;           /* serves one launcher, and ends with it */
    size_t bytes_max;          /* for all runs */

    /* Only the message thread changes the list, so it reads without the lock. Nobody waits for
     * anything while holding the lock; a run's own lock is taken first. */
    pthread_mutex_t lock;
    struct live_run **runs;
    size_t run_count;

    int worker_done; /* an eventfd, or -1 if the message thread does all the work */
    size_t worker_count;
    struct waiting_message *waiting; /* for runs that have a worker */
    size_t waiting_count, waiting_bytes;

    uint64_t next_tending_ns; /* monotonic */
    uint64_t drained_ns;      /* monotonic; when no message was last waiting */
};

/* The caller has set the fields above the lock, and zeroed the others. */
void collector_init(struct collector *collector);

/* Waits until there is something to do, or until the monotonic `due_ns`, which may be UINT64_MAX.
 * Returns whether `stop_request` is still silent. */
bool collector_wait(struct collector *collector, int stop_request, uint64_t due_ns);

/* Handles the waiting messages, for a bounded time. */
void collector_serve(struct collector *collector);

/* Handles one message, and answers `peer`. Takes ownership of the message's storage. */
void collector_handle(struct collector *collector, const struct peer *peer,
                      struct message *message);

/* Stores the runs that are still open, marked incomplete, and frees all that the collector holds.
 */
void collector_end(struct collector *collector);

/* Extends the timelines that are due. Returns when the next is, or UINT64_MAX. */
uint64_t collector_sample_timelines(struct collector *collector);
