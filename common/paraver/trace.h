/* The bursts of a Paraver trace. A loaded trace never changes, so threads may share it. */
#pragma once

#include "common/counters/request.h"
#include <errno.h>

#include "common/measurement/isa.h"
#include "common/paraver/messages.h"
#include "common/points/point.h"

enum prv_isa { PRV_SCALAR, PRV_SSE, PRV_AVX2, PRV_AVX512, PRV_ISA_COUNT };
extern const char *const prv_isa_names[PRV_ISA_COUNT];

enum { PRV_WHOLE_SHARE = UINT16_MAX };

/* What a thread did between two readings of its counters. */
struct prv_burst {
    uint64_t start_ns, end_ns;
    double flops, bytes; /* NaN when their counters were not active */
    double load_share;   /* of the accesses; NaN when unknown */
    /* Of the FLOPs, in parts of PRV_WHOLE_SHARE; all 0 when the counters give no widths. */
    uint16_t isa_shares[PRV_ISA_COUNT];
};

/* Each number counts from 1. */
struct prv_thread_id {
    uint32_t application, task, thread;
};

struct prv_thread {
    struct prv_thread_id id;
    uint32_t ordinal; /* among all the threads of the header, from 0 */
    char *name;       /* from the .row file, or NULL */
    /* In time order, from 0 and without gaps. */
    struct prv_burst *bursts;
    uint32_t burst_count;
    uint32_t first_burst; /* a burst's id in the trace is this plus its index */
};

/* The threads that the header declares. */
struct prv_layout {
    uint32_t application_count, task_count, thread_count;
    uint32_t *first_task;   /* of each application, then task_count */
    uint32_t *first_thread; /* of each task, then thread_count */
};

struct prv_trace {
    char *path;           /* absolute */
    uint64_t duration_ns; /* as the header says */
    uint64_t end_ns;      /* the same, or the last event's time if that is later */
    struct prv_layout layout;
    struct prv_thread *threads; /* only those with bursts, in numerical order */
    size_t thread_count;
    uint32_t burst_count;

    uint64_t state_lines, event_lines, message_lines, counter_set_events;
    double total_flops, total_bytes;               /* NaN when no burst has them */
    double flops_f32, flops_f64;                   /* those whose counters tell the precision */
    uint32_t bursts_with_flops, bursts_with_bytes; /* more than 0 of them */
    /* Whether any burst knows these, be they 0. */
    bool knows_flops, knows_bytes, knows_both, knows_load_share;
    uint64_t counters_used;        /* a bit for each index of prv_counter_name */
    uint32_t assumed_access_bytes; /* 0 if all widths came from the counters */
    uint32_t quality;              /* enum quality flags */
};

void prv_trace_free(struct prv_trace *trace);

/* The thread that holds the burst with that id, which must be below burst_count. */
const struct prv_thread *prv_trace_thread_of(const struct prv_trace *trace, uint32_t burst_id);

/* The length of a trace's path without .prv or .prv.gz; all of it if it has neither. */
size_t prv_stem_length(const char *path);

/* The thread's ordinal, or -ENOENT if the header does not declare it. */
static inline int64_t prv_layout_find(const struct prv_layout *layout, uint64_t application,
                                      uint64_t task, uint64_t thread)
{
    if (application - 1 >= layout->application_count)
        return -ENOENT;
    const uint32_t *tasks = &layout->first_task[application - 1];
    if (task - 1 >= tasks[1] - tasks[0])
        return -ENOENT;
    const uint32_t *threads = &layout->first_thread[tasks[0] + task - 1];
    return thread - 1 < threads[1] - threads[0] ? (int64_t)(threads[0] + thread - 1) : -ENOENT;
}

/* "1.2.1". Returned by value, so that it fits in a printf. */
struct prv_thread_label {
    char text[36];
};
struct prv_thread_label prv_thread_label(const struct prv_thread *thread);

static inline double prv_burst_ns(const struct prv_burst *burst)
{
    return (double)(burst->end_ns - burst->start_ns);
}

/* FLOP/byte; NaN when an input is missing or there are no bytes. */
static inline double prv_burst_intensity(const struct prv_burst *burst)
{
    return point_ratio(burst->flops, burst->bytes);
}

static inline double prv_burst_gflops(const struct prv_burst *burst)
{
    return point_ratio(burst->flops, prv_burst_ns(burst));
}

/* Whether it has a place on logarithmic axes. */
static inline bool prv_burst_is_placed(const struct prv_burst *burst)
{
    return burst->flops > 0 && burst->bytes > 0;
}
