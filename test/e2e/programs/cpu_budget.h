/* Lets a loop run for an amount of its thread's CPU time, and reads that clock only a few times.
 *
 * Each read lets the scheduler end the thread's turn at once, instead of at the kernel's next tick.
 * On a shared CPU, a thread that keeps reading it can so miss every tick, and with them the signals
 * of its CPU timers, for 100 ms and more. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct cpu_budget {
    double cpu_end_s;
    double earliest_end_s; /* on the monotonic clock */
};

static inline double seconds_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline struct cpu_budget cpu_budget_of(double seconds)
{
    struct cpu_budget budget;

    budget.earliest_end_s = seconds_on(CLOCK_MONOTONIC) + seconds;
    budget.cpu_end_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    return budget;
}

static inline bool cpu_budget_lasts(struct cpu_budget *budget)
{
    double now_s = seconds_on(CLOCK_MONOTONIC);

    if (now_s < budget->earliest_end_s)
        return true;
    double left_s = budget->cpu_end_s - seconds_on(CLOCK_THREAD_CPUTIME_ID);
    budget->earliest_end_s = now_s + left_s;
    return left_s > 0;
}
