/* The signal of the runtime's CPU timers. It is one of the two that glibc keeps for itself, and
 * that its functions let no program see, block or reset. glibc's own use of it goes on. */
#pragma once

#include <signal.h>
#include <stdbool.h>

enum { TIMER_SIGNAL = 33 };

/* From then on, `listener` is called for each expiry of a timer, with all signals blocked and errno
 * kept. Returns 0, or -errno if the signal cannot be had. */
int timer_signal_claim(void (*listener)(ucontext_t *context));

bool timer_signal_is_claimed(void);

/* After something may have replaced the handler, as glibc does for a process's first thread. The
 * new one gets all signals but the timers'. Does nothing before a claim. */
void timer_signal_reclaim(void);
