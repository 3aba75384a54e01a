/* When the threads of a host may be in a window. They all go in together, so that the run pays for
 * a window once, and not once for each thread that the others wait for. Thread-safe, and safe in a
 * signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once per process, before the rest. */
void schedule_start(void);

enum urgency {
    URGENCY_NONE,
    URGENCY_REPEAT, /* to keep up with a site that is known */
    URGENCY_MINOR,  /* to see a site that takes little time, or that windows have failed to see */
    URGENCY_CLOSER, /* to see more of a site than its windows had the time for */
    URGENCY_CHECK,  /* to see whether a site is in a new phase, which is quick if it is not */
    URGENCY_FIRST,  /* to see a site, or a new phase of one, for the first time */
};

/* Joins the host's window if one has just been opened and is not number `*window`. Else opens one,
 * if the run can afford it. Returns whether it did either, and then sets the number. */
bool schedule_enter(uint64_t now_ns, enum urgency urgency, uint32_t *window);

/* How much more CPU time than natively a thread may take in the window that is open. */
uint64_t schedule_loss_max_ns(uint64_t now_ns);

/* How much longer than natively a thread has taken in a window so far. */
struct window_loss {
    uint64_t all_ns;
    uint64_t off_cpu_ns; /* the part in which others had its CPU, which is no cost of the window */
};

/* Tells the calling thread's loss. Returns whether it may stay. */
bool schedule_report(uint32_t window, uint64_t now_ns, struct window_loss loss);

/* By how much all windows so far can have held up a thread that waits for others on this host. */
uint64_t schedule_delay_ns(void);

/* When a thread of the host was last in a window. */
uint64_t schedule_last_active_ns(void);
