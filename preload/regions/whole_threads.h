/* Counts each thread of a program without regions as one implicit region. The sender opens the
 * counters by thread id and reads them, so they stay out of the program's descriptors. */
#pragma once

#include "common/counters/group.h"

/* A thread that has used less than a tenth of its time keeps no core busy. */
static inline bool whole_thread_is_busy(uint64_t cpu_ns, uint64_t lived_ns)
{
    return cpu_ns > lived_ns / 10;
}

/* Before the sender starts. `list` must outlive the process. */
void whole_threads_start(const struct counter_list *list);
bool whole_threads_are_counted(void);

/* Frees the counters for a region that has turned up after all. Waits a bounded time. */
void whole_threads_stop(void);

/* On a new thread of the program, before its own code. Waits a bounded time for its counters. */
void whole_threads_add_current(void);

/* On the sender, before it starts threads of its own: finds those that are running already. */
void whole_threads_find_existing(void);

enum whole_work { WHOLE_OPEN_AND_CLOSE, WHOLE_READ, WHOLE_FINISH };

/* On the sender. Each kind of work includes those before it. */
void whole_threads_serve(enum whole_work work);

/* Where there is no sender: in a forked child, or if it cannot start. */
void whole_threads_forget(void);
