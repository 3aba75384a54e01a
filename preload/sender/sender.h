/* The background thread that sends the ledger's changes to the collector, a few times a second. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* `endpoint` must outlive the process. A failure is silent: a ledger on file is read without it. */
void sender_start(const char *endpoint);

/* Waits a bounded time for a last snapshot. Safe in a signal handler, and to call again. */
void sender_stop(void);

/* How many of the process's threads are the sender's and libzmq's. Never too many. */
unsigned sender_thread_count(void);

/* Fills in the sender's thread, if it runs. It ignores cancellation. */
bool sender_thread(pthread_t *thread);

uint64_t sender_cpu_ns(void);

void sender_forget_parent(void);

/* Starts a thread that is never joined and takes none of the program's signals. */
bool start_background_thread(pthread_t *thread, void *(*body)(void *));
