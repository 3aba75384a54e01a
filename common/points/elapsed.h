/* The time of a point whose work ran on several threads. */
#pragma once

#include "common/points/usable_cpus.h"
#include "common/run/run.h"

/* One thread's share of a point: `busy_ns` of work, done somewhere between first and last. */
struct span {
    uint64_t first_ns, last_ns;
    uint64_t busy_ns;
    uint64_t off_cpu_ns, kernel_ns, waiting_ns; /* parts of busy_ns */
    uint32_t cores;                             /* that it kept busy */
    struct affinity affinity;
    bool is_whole;      /* it is all of its thread */
    bool began_region;  /* and did not only work for another thread's */
    bool starts_others; /* it is all of a main thread, or hands a region's work out */
    const struct run_process *process; /* borrowed; may be NULL if hosts do not matter */
};

/* An empty one on the row's thread. */
struct span span_start(const struct run_row *row);

void span_add(struct span *span, const struct kept_row *row);

/* For the spans of regions, in the order of their processes: finds the threads that hand work out.
 * One that only waits meanwhile keeps no core busy. */
void spans_find_callers(struct span *spans, size_t count);

struct occupancy {
    uint32_t hosts;
    uint32_t busy_cores;       /* the most at one moment on one host, and at least 1 */
    struct usable_cpus usable; /* the most of any host, unless one's are not known */
};

/* Reorders the spans. Takes one core when out of memory. */
struct occupancy spans_occupancy(struct span *spans, size_t count);

/* From the first start to the last end, if the spans are whole threads; else 0. */
uint64_t spans_lifetime_ns(const struct span *spans, size_t count);

/* The most busy time on any chain of spans that ran one after another. So threads side by side
 * give the slowest one's time, and threads in turn give the sum. Overwrites the spans. */
uint64_t spans_elapsed_ns(struct span *spans, size_t count);
