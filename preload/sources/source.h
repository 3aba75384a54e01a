/* Where a thread's counts come from. */
#pragma once

#include "common/model/measurement.h"

enum source_readiness {
    SOURCE_READY,
    SOURCE_UNSAFE_HERE, /* it works on this machine, but must keep out of this process */
    SOURCE_UNAVAILABLE,
};

/* Whether a region's thread gave work to other threads, as far as the source can see. */
enum handover { HANDOVER_UNKNOWN, HANDOVER_NONE, HANDOVER_SEEN };

/* `counters` is what thread_open returned, and may be NULL. A source leaves out the functions from
 * thread_open on that it has no use for. */
struct source {
    const char *name;
    const char *strength;      /* why it is worth choosing, in words */
    uint64_t boundary_cost_ps; /* what one begin or end adds to the time of a region */

    /* Once per process. Unless it is ready, `*obstacle` says why not, and the remedy. */
    enum source_readiness (*start)(struct event_set *events, const char **obstacle);

    /* On the counted thread, without allocating or locking. */
    void (*read)(void *counters, uint64_t now_ns, struct reading *reading);
    /* From any thread. The counts may lag behind, but never run ahead. */
    void (*peek)(void *counters, uint64_t now_ns, struct reading *reading);

    /* On the counted thread. */
    void *(*thread_open)(void);
    void (*thread_close)(void *counters);
    void (*set_in_region)(void *counters, bool in_region);
    /* Judges the time since `*mark` was set by an earlier call, and sets it again. */
    enum handover (*handover_since)(void *counters, uint64_t *mark);
};

extern const struct source clock_source, dbi_source;

/* Starts the backend that was asked for or, failing that, the next best one, and describes it in
 * `process`. `problem` has an empty detail unless the user must be told of the change. */
const struct source *source_choose(const char *backend, struct process_info *process,
                                   struct notice *problem);
