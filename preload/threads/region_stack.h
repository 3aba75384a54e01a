/* The regions that one thread has begun, and those of other threads that it works for. A zeroed one
 * is empty. Another thread changes it only if this one stands by, and only with its lock. */
#pragma once

#include "preload/threads/region_table.h"

/* Kept while a call is open that gathers a region's busy_evidence. */
struct busy_probe {
    bool active;
    struct cpu_times start;
    uint64_t activity_of_others;
    uint64_t wakings;
};

/* The regions for which one thread gives work to another. All zero outside regions. */
struct handoff {
    struct thread *owner; /* the thread that began them */
    struct ledger_row *path;
    uint64_t begun_ns; /* of that row's call, which tells it from later ones */
    uint32_t depth;    /* of the owner's frames */
};

/* A begin that waits for its end. */
struct region_frame {
    struct region *region; /* NULL if it is not measured */
    uint64_t hash;
    struct ledger_row *parent; /* the path that its end returns to */
    uint64_t parts_version;    /* the thread's, at the begin */
    bool closes_row;           /* false inside another call of the same name */
    bool is_probed;
    bool ends_unnamed; /* its end will not say the name again */
    struct busy_probe probe;
};

/* What each begin and end reads is kept from the start of a page. The engine writes at the start of
 * its own, and a CPU stalls on a load that seems to follow a store to the same place. */
struct region_stack {
    /* Names that were closed for an end out of order; their own ends are expected. */
    uint64_t closed_early[REGION_DEPTH_MAX];
    uint32_t closed_early_count;
    bool was_used;
    uint32_t depth;
    uint64_t excess_depth;    /* open begins past the limit */
    uint32_t reported_limits; /* a bit for each kind of notice that is given only once */
    struct region_frame frames[REGION_DEPTH_MAX];
    struct region_table table;
    /* The path is that of `adopted`, and then the frames from `first_charged` on. */
    struct handoff adopted;
    uint32_t adopted_depth, first_charged;
    struct region_frame adopted_frames[REGION_DEPTH_MAX];
};
