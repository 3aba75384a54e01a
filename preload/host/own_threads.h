/* The threads that the runtime adds to the process: its own, and those that libzmq starts for it.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "preload/guest.h"

/* Set while the threads that this one starts are the runtime's, not the program's. */
extern THREAD_LOCAL bool starts_own_threads;

/* Starts a thread that is never joined and takes none of the program's signals. */
bool own_thread_start(pthread_t *thread, void *(*body)(void *));

/* For the hook of pthread_create. */
void own_threads_add(pthread_t thread);

/* Their CPU time together. Reading it also brings the kernel's total for the process up to date. */
uint64_t own_threads_cpu_ns(void);

/* Returns when the kernel has none of them left, or after a second. */
void own_threads_await_end(void);

void own_threads_forget_parent(void);
