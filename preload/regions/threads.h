/* The threads that have begun a region. */
#pragma once

#include "preload/guest.h"
#include "preload/regions/table.h"
#include "preload/sources/source.h"

/* A begin that waits for its end. */
struct frame {
    struct region *region; /* NULL if it is not measured */
    uint64_t hash;
    bool closes_row; /* false inside another call of the same name */
    bool is_probed;
    struct busy_probe probe;
};

/* Only its own thread changes it. */
struct thread {
    struct thread *previous, *next;
    const struct source *source;
    void *counters;
    struct ledger_thread *entry;
    uint64_t stalled_ns;  /* the runtime's slow paths, which regions' times leave out */
    uint64_t overhead_ps; /* its fast paths, which they cannot */
    _Atomic uint64_t outermost_begins;
    _Atomic uint32_t open_rows;
    uint32_t depth;
    uint64_t excess_depth;    /* open begins past the limit */
    uint32_t reported_limits; /* a bit for each kind of notice that is given only once */
    /* Names that were closed for an end out of order; their own ends are expected. */
    uint32_t closed_early_count;
    uint64_t closed_early[REGION_DEPTH_MAX];
    struct frame frames[REGION_DEPTH_MAX];
    struct region_table table;
};

extern THREAD_LOCAL struct thread *current_thread;

/* Once per process. Returns false on failure. */
bool threads_start(const struct source *source);

/* Makes current_thread. NULL when out of memory. */
struct thread *threads_add_current(void);

/* From any thread: notes in the ledger how far each open region and followed thread has come. */
void threads_record_progress(void);

struct thread_activity {
    uint64_t outermost_begins; /* ever, by exited threads too */
    bool any_in_region;
};

struct thread_activity threads_activity_beside(const struct thread *thread);

/* Makes the system calls that the calling thread's first region would need. */
void threads_prepare_for_sandbox(void);

void threads_forget_parent(void);

/* Whether a region with this hash was open on the thread that forked this process. */
bool threads_was_open_at_fork(uint64_t hash);
