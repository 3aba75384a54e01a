/* Where a thread's counts come from. */
#pragma once

#include "common/counters/group.h"
#include "common/counters/request.h"

enum source_readiness {
    SOURCE_READY,
    SOURCE_UNSAFE_HERE, /* it works on this machine, but must keep out of this process */
    SOURCE_UNAVAILABLE,
};

struct source_request {
    struct counter_request counters;
    uint32_t pass;
    bool has_regions;
    bool by_name;              /* the user asked for this source */
    const char *shared_folder; /* for files of the run's processes; may be empty */
};

/* Static strings of the form "cause; remedy". */
struct source_verdict {
    const char *obstacle; /* why it is not ready */
    const char *caveat;   /* what to warn of, though it is */
};

/* Whether a region's thread gave work to other threads, as far as the source can see. */
enum handover { HANDOVER_UNKNOWN, HANDOVER_NONE, HANDOVER_SEEN };

/* `counters` is what thread_open returned, and may be NULL. A source leaves out the functions from
 * thread_open on that it has no use for. */
struct source {
    const char *name;
    uint64_t boundary_cost_ps; /* what one begin or end adds to the time of a region */

    /* Once per process. If it is ready, it sets the process's events and source_reason. */
    enum source_readiness (*start)(const struct source_request *request,
                                   struct process_info *process, struct source_verdict *verdict);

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
    /* What to count on each thread of a program without regions. Without this, they are followed.
     */
    const struct counter_list *(*whole_thread_counters)(void);
};

extern const struct source papi_source, dbi_source, clock_source;

/* Starts the backend that was asked for or, failing that, the next best one, and describes it in
 * `process`. `problem` has an empty detail unless the user must be told something. NULL for a name
 * that is no source's. */
const struct source *source_choose(const char *backend, struct source_request request,
                                   struct process_info *process, struct notice *problem);
