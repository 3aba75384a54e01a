/* Follows each thread of a program without regions from its start to its end, under the counting
 * engine or the clock. Unless a function says otherwise, it is called through the gate or from the
 * engine's dispatcher, and does nothing on a thread or in a process that is not followed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Once per process, on its only thread, which is the first to be followed. */
void followed_threads_start(bool counts, bool samples);

/* Whether new threads are followed. Needs no gate. */
bool followed_threads_are_wanted(void);

/* Two gate tasks. The thread's end is noticed without the second. */
void followed_thread_begin(const char *unused, size_t unused_length);
void followed_thread_end(const char *unused, size_t unused_length);

/* A gate task. While it is paused the thread runs natively, as in code that counts nothing. */
void followed_thread_pause(const char *unused, size_t paused);

/* A region has turned up after all: the calling thread's row ends, and new threads get none. */
void followed_threads_yield_to_regions(void);

/* From any thread: brings all rows up to date. */
void followed_threads_record(void);

/* At the process's exit. */
void followed_threads_finish(void);

/* Makes the last system calls. Returns whether any thread is followed. */
bool followed_threads_prepare_for_sandbox(void);

void followed_threads_forget_parent(void);
