/* Small tools for code that runs inside someone else's process, at any point of its life. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

/* Reaching such a variable never calls the loader, so it is safe in a signal handler. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* For the way to a counter's read. A system call empties the CPU's return predictor, so each
 * function that is on the stack across one costs about 15 ns. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Zeroed memory that costs nothing until it is touched, and stays clear of the program's malloc.
 * NULL on failure. */
static inline void *reserve_pages(void *hint, size_t size, int protection)
{
    void *pages = mmap(hint, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* Zero is unlocked, so a forked child resets one by assignment. */
typedef _Atomic bool spinlock;

static inline bool spinlock_try(spinlock *lock)
{
    return !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void spinlock_take(spinlock *lock)
{
    while (!spinlock_try(lock))
        sched_yield();
}

static inline void spinlock_release(spinlock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}
