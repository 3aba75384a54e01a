/* Small tools for code that runs inside someone else's process, at any point of its life. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "preload/base/kernel.h"

/* Reaching such a variable never calls the loader, so it is safe in a signal handler. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* For the way to a counter's read. A system call empties the CPU's return predictor, so each
 * function that is on the stack across one costs about 15 ns. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* For a parameter that a callback's type imposes. */
#define UNUSED __attribute__((unused))

/* Zero is unlocked, so a forked child resets one by assignment. */
typedef _Atomic bool spinlock;

static inline bool spinlock_try(spinlock *lock)
{
    return !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void spinlock_take(spinlock *lock)
{
    while (!spinlock_try(lock))
        KERNEL_CALL(SYS_sched_yield);
}

static inline void spinlock_release(spinlock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}
