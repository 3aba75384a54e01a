/* The background thread that sends the ledger's changes to the collector, a few times a second,
 * and spools what the collector does not take. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "preload/sender/route.h"

/* `route` must outlive the process. Returns whether the thread runs; a ledger on file is read
 * without it. */
bool sender_start(const struct route *route);

/* Waits a bounded time for a last snapshot. Safe in a signal handler, and to call again. */
void sender_stop(void);

/* Has it serve the threads that are counted whole, without waiting for its next turn. */
void sender_wake(void);

/* How many of the process's threads are the sender's and libzmq's. Never too many. */
unsigned sender_thread_count(void);

/* Fills in the sender's thread, if it runs. It ignores cancellation. */
bool sender_thread(pthread_t *thread);

void sender_forget_parent(void);
