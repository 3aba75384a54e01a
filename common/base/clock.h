#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec time = { 0 };

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Milliseconds left until a monotonic deadline, rounded up; 0 once it has passed. */
static inline long milliseconds_until(uint64_t deadline_ns)
{
    uint64_t now = monotonic_ns();

    return now < deadline_ns ? (long)((deadline_ns - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}
