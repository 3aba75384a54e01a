/* A measured thread: one that has begun a region, or any thread of a program that is counted whole.
 * The registry owns it, and gives it to a later thread when this one has ended. */
#pragma once

#include <sys/param.h>

#include "preload/engine/counting.h"
#include "preload/sources/sampler.h"
#include "preload/threads/region_stack.h"
#include "preload/threads/stacks.h"

enum { CHECKPOINT_STACK_SIZE = 131 << 10, LARGEST_PAGE = 64 << 10 };

/* Whether all of a thread's time is charged to waiting, whatever it does. */
enum waiting { NOT_WAITING, WAITING_AND_COUNTED, WAITING_NATIVELY };

/* What a reading needs besides the counters. Zeroed for each new thread. */
struct thread_times {
    uint64_t stalled_ns;  /* the runtime's own time, which the thread's clock leaves out */
    uint64_t overhead_ps; /* by how much that may be off */
    uint64_t excused_ns;  /* waiting that measuring caused, and that the clock still holds */
    uint64_t off_cpu_ns, kernel_ns, waiting_ns, uncounted_ns, scaled_ns;
    uint64_t parts_version; /* rises when those five change, which few boundaries see */
    /* The source's own, at the last reading. */
    uint64_t source_time_ns, source_uncounted_ns, source_scaled_ns;
    uint64_t last_time_ns;       /* of the last reading */
    uint64_t next_checkpoint_ns; /* monotonic; from then on, a region's boundary makes one */

    /* As of the last checkpoint. Samples between the first two are the runtime's. */
    uint64_t checkpoint_start_ns, checkpoint_end_ns; /* monotonic */
    uint64_t cpu_ns;
    uint64_t not_running_ns; /* the monotonic time less the CPU time */

    /* The same at the last long stall. A sleep from before that is no later stall's. */
    uint64_t not_running_at_stall_ns;
    uint64_t stalled_off_cpu_ns; /* in all long stalls */

    uint64_t next_affinity_ns;     /* monotonic; from then on, a checkpoint reads it again */
    uint64_t affordable_from_ns;   /* monotonic; of the next checkpoint that is optional */
    uint32_t frequent_checkpoints; /* how many more checkpoints come soon after each other */
    site_id last_sampled;
    enum waiting waiting;
};

/* The row of a thread that is counted whole. */
struct whole_row {
    struct ledger_row *row; /* NULL for a thread that has regions */
    struct reading start;
    uint64_t start_cpu_ns;
    uint64_t main_stalled_before_ns;
    bool is_obsolete; /* the program has turned out to have regions, so no point will show it */
};

enum thread_state { THREAD_FREE, THREAD_RESERVED, THREAD_RUNNING };

/* The lock of `rows` guards all from `entry` on. */
struct thread {
    /* Whole pages, which are all that a forked child gets of a thread. */
    union {
        struct region_stack regions;
        char region_pages[roundup(sizeof(struct region_stack), LARGEST_PAGE)];
    };
    struct thread *next;
    /* The timer may interrupt a coroutine that has little room on its own. The size is no
     * whole number of pages, for the reason in region_stack.h. */
    _Alignas(16) char checkpoint_stack[CHECKPOINT_STACK_SIZE];
    _Atomic enum thread_state state;
    _Atomic uint64_t outermost_begins; /* of regions, by all threads that it has served */
    _Atomic bool is_in_region, is_in_boundary;
    /* Other threads put it into their regions and take it out, so it counts outside them too. */
    _Atomic bool stands_by;
    _Atomic uint32_t handed_depth; /* of its deepest frame that such a thread works for; or 0 */
    void (*before_end)(void);      /* called on the thread, in the gate; may be NULL */

    struct ledger_thread *entry;
    const struct thread_counting *counting;
    void *counters;
    pid_t id;
    clockid_t cpu_clock;
    bool is_main;           /* the first of a process that is counted whole */
    bool is_outside_slice;  /* so its calls do not count */
    bool is_watching;       /* it runs under the engine so that its system calls are seen */
    uint64_t first_time_ns; /* of its first reading */
    struct thread_times times;
    struct whole_row whole;
    struct sampler sampler;
    struct thread_stacks stacks;
    struct row_table rows;
};

extern THREAD_LOCAL struct thread *current_thread;

static inline bool thread_needs_counts(const struct thread *thread)
{
    return thread->rows.path || (thread->whole.row && !thread->whole.is_obsolete) ||
           thread->stands_by || thread->is_watching;
}

/* Tells its backend whether to count, after that or its waiting has changed. */
void thread_update_counting(struct thread *thread);
