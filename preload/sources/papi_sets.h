/* Event sets of PAPI's low-level API, from the libpapi that the program has loaded, or else the
 * system's. A set belongs to the thread that opened it. */
#pragma once

#include <errno.h>

#include "common/counters/hardware.h"
#include "preload/base/guest.h"

/* The descriptor that this thread last got from perf_event_open. PAPI does not give its own away.
 */
extern THREAD_LOCAL int newest_counter_fd;

/* Loads and initialises PAPI, if that has not been done. Returns 0, or -errno if it cannot be used.
 */
int papi_load(void);

/* Whether the runtime has sets that the program must not be allowed to destroy. */
bool papi_is_in_use(void);

/* A fit_test, for presets. */
bool papi_events_fit(const struct recipe_event *const *events, size_t count, void *unused);

/* Starts counting the events of the hardware's pass. Returns the set, or -EIO. */
int papi_set_open(const struct hardware *hardware);
void papi_set_close(int set);

extern int (*papi_read_function)(int set, long long *values);

/* Stores the counts since the start, in the order of the hardware's list. Returns 0 or -EIO. */
static ALWAYS_INLINE int papi_set_read(int set, uint64_t values[EVENT_MAX])
{
    return papi_read_function(set, (long long *)values) == 0 ? 0 : -EIO;
}

/* The bits of a set's values that are right. */
extern uint64_t papi_value_mask;

static ALWAYS_INLINE uint64_t papi_count_between(uint64_t earlier, uint64_t later)
{
    return (later - earlier) & papi_value_mask;
}
