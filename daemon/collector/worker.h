/* Slow work on one run, off the message thread. While a run has a worker, the message thread leaves
 * it alone, and the messages for it wait. Only the message thread calls these functions. */
#pragma once

#include "daemon/collector/collector.h"

struct worker {
    struct collector *collector;
    struct live_run *live;
    struct peer peer;   /* that waits for the reply; zeroed if nobody does */
    size_t spare_bytes; /* by which the run may grow */
    struct message reply;
    void (*work)(struct worker *worker);
    /* Follows on the message thread, which alone may use the sockets and change the list of runs.
     */
    void (*conclude)(struct worker *worker);
    pthread_t thread;
    atomic_bool is_done;
};

/* Copies `plan`. A private collector has nothing else to do, so it works and concludes at once. So
 * does a service that cannot start a thread. */
void worker_start(struct worker *plan);

/* Concludes the workers that are done, or waits for all of them and concludes them. */
void workers_conclude_done(struct collector *collector);
void workers_conclude_all(struct collector *collector);
