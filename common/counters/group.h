/* Counters that the kernel schedules together, through perf_event_open. Nothing here allocates,
 * locks or does floating-point arithmetic, which the counters would see. */
#pragma once

#include <sys/types.h>

#include "common/measurement/measurement.h"

struct counter_code {
    uint32_t type;
    uint64_t config, config1;
};

/* The events of one pass, and where each goes in a reading. */
struct counter_list {
    struct counter_code codes[EVENT_MAX];
    uint8_t slots[EVENT_MAX];
    size_t count;
    /* Time off the counters is time on a kind of core that lacks them, and cannot be scaled. */
    bool is_hybrid;
};

enum group_scope {
    GROUP_PROBE,   /* the calling thread; a read fails unless the group fits right now */
    GROUP_THREAD,  /* one thread, from now on */
    GROUP_COMMAND, /* a process and all that it starts, from its next exec */
};

struct raw_count {
    uint64_t value, enabled_ns, running_ns;
};

/* Tells whether a descriptor is still the counter that it was: programs close descriptors that they
 * do not know, and then get the numbers back for files of their own. */
struct counter_guard {
    int fd;
    bool has_id;
    uint64_t id;
};

struct counter_guard counter_guard_for(int fd);
bool counter_guard_holds(const struct counter_guard *guard);

struct counter_group {
    const struct counter_list *list; /* borrowed */
    enum group_scope scope;
    int fds[EVENT_MAX];
    size_t open_count;
    struct counter_guard guard;
    struct raw_count last[EVENT_MAX];
};

/* `id` is the thread or process; 0 is the caller. Returns 0, or -errno with nothing left open. */
int counter_group_open(struct counter_group *group, const struct counter_list *list,
                       enum group_scope scope, pid_t id);
void counter_group_close(struct counter_group *group);

/* Adds what was counted in the `elapsed_ns` since the last call. Counts are scaled for the time
 * that the kernel lent the counters to others. Returns 0, or -EIO with nothing added. */
int counter_group_add_to(struct counter_group *group, uint64_t elapsed_ns, struct reading *totals);

/* The CPU time of what it counts, as of the last read. */
static inline uint64_t counter_group_cpu_ns(const struct counter_group *group)
{
    return group->last[0].enabled_ns;
}
