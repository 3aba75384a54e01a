/* Samples a thread's call stacks into a tree in the ledger. */
#pragma once

#include "preload/code/stack_walk.h"

enum { CALL_BUCKETS = 1 << 12 };

/* Zeroed at the start. */
struct thread_stacks {
    struct stack_walker walker;
    bool is_on;
    uint64_t last_cpu_ns; /* at the last signal */
    uint32_t call_count;
    uint32_t buckets[CALL_BUCKETS]; /* offsets in the ledger */
};

/* For a new thread. Returns whether it is to have samples. */
bool stacks_begin_thread(struct thread_stacks *stacks);

/* On the thread, for each signal of its timer. `registers` is NULL for one that is to be no sample.
 */
void stacks_note_signal(struct thread_stacks *stacks, const struct frame_registers *registers);
