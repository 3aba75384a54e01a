/* Turns the counter readings of interleaved threads into each thread's bursts. */
#pragma once

#include "common/paraver/read/counters.h"

enum { PRV_FORMULAS_KEPT = 16 };

/* A thread's readings at one time, which may span lines, make one burst. */
struct prv_open_thread {
    struct prv_thread thread;
    uint64_t start_ns, time_ns;
    uint64_t active;  /* the counters of the set that is now active, as far as they were seen */
    uint64_t counted; /* those that were active before time_ns */
    uint64_t set;     /* Extrae's number for the active set; 0 before the first */
    uint64_t read;    /* at time_ns */
    bool changed_set; /* at time_ns */
    uint64_t counts[PRV_COUNTER_COUNT];
};

struct prv_builder {
    struct prv_trace *trace;
    uint64_t named_counters;
    uint32_t assumed_access_bits;
    struct prv_open_thread ***pages; /* by ordinal; made as threads turn up */
    struct prv_formula formulas[PRV_FORMULAS_KEPT];
    size_t formulas_made;
    uint32_t flop_kinds; /* of the last burst that had FLOPs */
    bool flop_kinds_vary, lacks_loads_or_stores;
};

/* These return NULL when out of memory. */
struct prv_builder *prv_builder_new(struct prv_trace *trace, uint64_t named_counters,
                                    const struct counter_request *declared);
struct prv_open_thread *prv_builder_thread(struct prv_builder *builder, uint32_t ordinal,
                                           struct prv_thread_id id);

void prv_builder_free(struct prv_builder *builder);

/* Moves the thread on to a later time. Returns 0, -ENOMEM or -EOVERFLOW. */
int prv_builder_advance(struct prv_builder *builder, struct prv_open_thread *open,
                        uint64_t time_ns);

/* Ends the open bursts whose readings came before `limit_ns`, and hands the threads to the trace.
 * Returns as above. */
int prv_builder_finish(struct prv_builder *builder, uint64_t limit_ns);

static inline void prv_thread_read_counter(struct prv_open_thread *open, int counter,
                                           uint64_t count)
{
    uint64_t bit = UINT64_C(1) << counter;

    open->read |= bit;
    open->active |= bit;
    open->counts[counter] += count;
    /* A zero after a change of set only marks where the counter starts. */
    if (count || !open->changed_set)
        open->counted |= bit;
}

static inline void prv_thread_change_set(struct prv_open_thread *open, uint64_t set)
{
    if (set == open->set)
        return;
    open->set = set;
    open->changed_set = true;
    open->active = 0;
}
