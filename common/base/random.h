#pragma once

#include <stdint.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

/* A number that tells runs and processes apart. Not for secrets. */
static inline uint64_t random_id(void)
{
    uint64_t id;

    /* glibc 2.17, which many containers have, lacks the function. */
    if (syscall(SYS_getrandom, &id, sizeof(id), GRND_NONBLOCK) == sizeof(id))
        return id;
    return clock_ns(CLOCK_REALTIME) ^ ((uint64_t)getpid() << 40);
}
