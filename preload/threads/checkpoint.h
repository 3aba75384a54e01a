/* Reads a thread, and attributes all of its time. A checkpoint charges the samples and the time
 * off the CPU since the last one, and brings the thread's part of the ledger up to date. All of
 * this needs the thread's lock. */
#pragma once

#include <sys/param.h>

#include "preload/threads/thread.h"

/* On a thread that has just got its counters and its sampler. */
void checkpoint_first(struct thread *thread, struct reading *reading);

enum checkpoint_caller {
    BY_ITSELF,       /* in the gate, the engine's dispatcher or its timer's signal */
    BY_OTHER_THREAD, /* while it may be running */
    AT_ITS_END,
};

void checkpoint_make(struct thread *thread, enum checkpoint_caller caller);

/* Only charges the samples. */
void checkpoint_take_samples(struct thread *thread);

/* The rest of thread_read_at_boundary. */
void checkpoint_at_boundary(struct thread *thread, uint64_t now_ns, uint64_t since_last_ns,
                            const struct source_reading *source);

/* In place of thread_read_at_boundary, for another thread, which may be running. */
void checkpoint_read_other(struct thread *thread, uint64_t now_ns, struct source_reading *source);

/* Keeps what the calling thread has done since then out of its time and its counts. */
void thread_leave_out_own_work(struct thread *thread, uint64_t since_ns);

/* Keeps the time since `since_ns` out of the thread's clock, and returns the time now. */
uint64_t thread_stall_since(struct thread *thread, uint64_t since_ns);

/* Time off the CPU that can have fallen into a stall which has just ended is taken to have. Returns
 * that time. */
uint64_t thread_discount_stall(struct thread *thread, uint64_t duration_ns);

/* The CPU time of all measured threads, as far as their checkpoints have seen it. */
uint64_t checkpoints_cpu_ns(void);

void checkpoints_forget_parent(void);

/* Fills in all but the events, as of the last reading. */
static ALWAYS_INLINE void thread_times_fill(const struct thread_times *times,
                                            const struct source_reading *source,
                                            struct reading *reading)
{
    reading->time_ns = times->last_time_ns;
    reading->uncounted_ns = times->uncounted_ns;
    reading->scaled_ns = times->scaled_ns;
    reading->overhead_ps = source->overhead_ps + times->overhead_ps;
    reading->off_cpu_ns = times->off_cpu_ns;
    reading->kernel_ns = times->kernel_ns;
    reading->waiting_ns = times->waiting_ns;
}

/* The measured cost of a boundary is right to about one part in this many. */
enum { BOUNDARY_COST_PARTS = 5 };

/* Adds the source's new uncounted and scaled time, in the share that is left of its clock's. */
void thread_times_add_gaps(struct thread_times *times, const struct source_reading *source,
                           uint64_t since_last_ns);

/* Moves the thread's time on with the source's, and returns by how much. It takes `cost_ns`, which
 * is the runtime's, out of the time since the last reading; but never all of that. */
static ALWAYS_INLINE uint64_t thread_times_advance(struct thread_times *times, uint64_t cost_ns,
                                                   const struct source_reading *source)
{
    uint64_t time_ns = MAX(source->time_ns - times->stalled_ns, times->last_time_ns);
    uint64_t since_last_ns = time_ns - times->last_time_ns;
    uint64_t taken_ns = MIN(cost_ns, since_last_ns - since_last_ns / BOUNDARY_COST_PARTS);

    if (source->uncounted_ns != times->source_uncounted_ns ||
        source->scaled_ns != times->source_scaled_ns)
        thread_times_add_gaps(times, source, since_last_ns - taken_ns);
    times->source_time_ns = source->time_ns;
    times->stalled_ns += taken_ns;
    times->overhead_ps += since_last_ns ? cost_ns * (1000 / BOUNDARY_COST_PARTS) : 0;
    times->last_time_ns = time_ns - taken_ns;
    return since_last_ns - taken_ns;
}

/* For a region's begin or end, on the thread. thread_times_fill has the rest of the reading. */
static ALWAYS_INLINE void thread_read_at_boundary(struct thread *thread, uint64_t now_ns,
                                                  uint64_t cost_ns, struct source_reading *source)
{
    thread->counting->read(thread->counters, now_ns, source);
    uint64_t since_last_ns = thread_times_advance(&thread->times, cost_ns, source);
    if (now_ns >= thread->times.next_checkpoint_ns || thread->rows.has_new_rows ||
        sampler_has_samples(&thread->sampler))
        checkpoint_at_boundary(thread, now_ns, since_last_ns, source);
}
