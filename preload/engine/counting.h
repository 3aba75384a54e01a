/* How a thread's counts are read, whatever counts them. */
#pragma once

#include "preload/ledger/rows.h"

/* When the runtime takes this long, the thread may have been preempted meanwhile. */
enum { LONG_STALL_NS = 100000 };

/* The parts of a `struct reading` that a source knows. */
struct source_reading {
    uint64_t time_ns, uncounted_ns, scaled_ns, overhead_ps;
    const uint64_t *events; /* EVENT_MAX of them, borrowed until the source is next called */
};

extern const uint64_t no_events[EVENT_MAX];

/* Of a thread that has no counters. */
static inline struct source_reading uncounted_reading(uint64_t now_ns)
{
    return (
        struct source_reading){ .time_ns = now_ns, .uncounted_ns = now_ns, .events = no_events };
}

/* `counters` is what thread_open returned, and may be NULL. The caller holds the thread's lock,
 * except for thread_open and thread_close. All functions after the first two are optional. */
struct thread_counting {
    /* On the counted thread, in the gate. It brings the rows of the path's sites up to date. */
    void (*read)(void *counters, uint64_t now_ns, struct source_reading *reading);
    /* The same from a signal handler or another thread. The counts may lag, but never run ahead. */
    void (*peek)(void *counters, uint64_t now_ns, struct source_reading *reading);

    /* On the counted thread. `previous` served an earlier thread with the same rows, or is NULL. */
    void *(*thread_open)(void *previous, struct row_table *rows);
    void (*thread_close)(void *counters);
    /* On the counted thread: forgets what was counted since the last read. For counters that see
     * the runtime's own work. */
    void (*discard)(void *counters);
    void (*set_counting)(void *counters, bool is_counting);
    /* The site of a sample. Without this, the program runs natively. */
    site_id (*site_at)(void *counters, uintptr_t pc);
    /* Whether a sample of waiting is the fault of measuring another thread, and so is no time. */
    bool (*excuses_wait)(void *counters, uint64_t at_ns, uint64_t duration_ns);
    /* Rises whenever the thread is seen to start or wake another. */
    uint64_t (*wakings)(void *counters);
};
