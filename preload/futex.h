/* Waiting for another thread, with a deadline. Safe in a signal handler. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

/* `deadline_ns` is monotonic. */
static inline void futex_wait_while(_Atomic uint32_t *word, uint32_t value, uint64_t deadline_ns)
{
    struct timespec deadline = { (time_t)(deadline_ns / NS_PER_S), (long)(deadline_ns % NS_PER_S) };

    while (*word == value && monotonic_ns() < deadline_ns)
        syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, &deadline, NULL,
                FUTEX_BITSET_MATCH_ANY);
}

static inline void futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
}

static inline void futex_set(_Atomic uint32_t *word, uint32_t value)
{
    *word = value;
    futex_wake(word);
}
