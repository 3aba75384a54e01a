/* How often a host's sender reports, so that a collector's load stays bounded however large its
 * jobs. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

enum {
    PACE_FASTEST_MS = 250,
    PACE_SLOWEST_MS = 60000,
    /* From this period on, a sender disconnects between its rounds. A collector then needs no
     * descriptor and no buffers for most of its peers. */
    PACE_HANG_UP_MS = 1000,
    /* How long a sender waits for the acknowledgements of its last round, before it spools. */
    PACE_LAST_ACK_MS = 1500,
    /* What a collector takes at most. A round can begin with a key exchange. */
    PACE_ROUNDS_PER_MS = 1,
    PACE_SNAPSHOTS_PER_MS = 5,
    PACE_ROWS_PER_MS = 100,
};

/* For a collector whose running processes are so many, and have so many rows in all. */
static inline uint32_t pace_period_ms(uint64_t processes, uint64_t rows)
{
    uint64_t needed_ms = MAX(processes / PACE_SNAPSHOTS_PER_MS, rows / PACE_ROWS_PER_MS);

    return (uint32_t)MIN(MAX(needed_ms, PACE_FASTEST_MS), PACE_SLOWEST_MS);
}

/* The hosts of a large job start together, and spread their first rounds over a period. Each gives
 * one of its ranks. Multiples of the golden ratio spread those evenly, whether the ranks were dealt
 * to the hosts in blocks or in turn. */
static inline uint32_t pace_first_delay_ms(int32_t rank, uint32_t world_size)
{
    uint64_t period_ms = pace_period_ms(world_size, 0);
    uint32_t fraction = (uint32_t)rank * UINT32_C(0x9e3779b9);

    return period_ms > PACE_FASTEST_MS ? (uint32_t)(period_ms * fraction >> 32) : 0;
}
