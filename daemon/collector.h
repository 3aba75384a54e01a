/* Answers the messages of launchers and runtimes, and keeps their runs. Not thread-safe. */
#pragma once

#include <pthread.h>

#include "daemon/live_run.h"

struct collector {
    void *socket;            /* a bound ROUTER; borrowed */
    const char *results_dir; /* borrowed */
    pthread_mutex_t lock;    /* for the callers: held around any use of the runs */
    struct live_run **runs;
    size_t run_count;
};

/* Handles one waiting message. Returns false if there was none. */
bool collector_serve_one(struct collector *collector);

/* Stores the runs that are still open, marked incomplete, and frees them. */
void collector_abandon_runs(struct collector *collector);
