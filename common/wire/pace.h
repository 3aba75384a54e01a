/* How often a process reports, so that a collector's load stays bounded however large its jobs. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

enum {
    PACE_FASTEST_MS = 250,
    PACE_SLOWEST_MS = 60000,
    /* From this period on, a process disconnects between its reports. A collector then needs no
     * descriptor and no buffers for most of its peers. */
    PACE_HANG_UP_MS = 2000,
    PACE_SNAPSHOTS_PER_MS = 1,
    PACE_ROWS_PER_MS = 50,
};

/* For a collector whose running processes are so many, and have so many rows in all. */
static inline uint32_t pace_period_ms(uint64_t processes, uint64_t rows)
{
    uint64_t needed_ms = MAX(processes / PACE_SNAPSHOTS_PER_MS, rows / PACE_ROWS_PER_MS);

    return (uint32_t)MIN(MAX(needed_ms, PACE_FASTEST_MS), PACE_SLOWEST_MS);
}
