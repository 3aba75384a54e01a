/* Lets a loop run for an amount of its thread's CPU time, and reads that clock only a few times.
 *
 * Each read lets the scheduler end the thread's turn at once, instead of at the kernel's next tick.
 * On a shared CPU, a thread that keeps reading it can so miss every tick, and with them the signals
 * of its CPU timers, for 100 ms and more. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* In integers, since tests count their programs' FLOPs. */
struct cpu_budget {
    int64_t cpu_end_ns;
    int64_t earliest_end_ns; /* on the monotonic clock */
};

static inline int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline struct cpu_budget cpu_budget_of_us(int64_t microseconds)
{
    struct cpu_budget budget;

    budget.earliest_end_ns = nanoseconds_on(CLOCK_MONOTONIC) + 1000 * microseconds;
    budget.cpu_end_ns = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + 1000 * microseconds;
    return budget;
}

static inline bool cpu_budget_lasts(struct cpu_budget *budget)
{
    int64_t now_ns = nanoseconds_on(CLOCK_MONOTONIC);

    if (now_ns < budget->earliest_end_ns)
        return true;
    int64_t left_ns = budget->cpu_end_ns - nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    budget->earliest_end_ns = now_ns + left_ns;
    return left_ns > 0;
}
