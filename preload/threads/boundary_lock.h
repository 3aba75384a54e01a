/* A cheaper way for a thread to hold its own lock during a region's begin or end, with no atomic
 * instruction. The cost falls on the other threads that visit it, which is rare. */
#pragma once

#include "preload/threads/thread.h"

/* Set unless visitors can make the kernel order every thread's memory accesses. */
extern _Atomic bool boundaries_need_lock;

/* Once per process. It is quick only while there is one thread. */
void boundary_lock_prepare(void);

/* Before system calls are lost. */
void boundary_lock_disable(void);

/* For a visitor that has the thread's lock: returns whether the thread is in no boundary, and so
 * will enter none. */
bool boundary_lock_is_clear(const struct thread *thread);

static ALWAYS_INLINE void boundary_enter(struct thread *thread)
{
    atomic_store_explicit(&thread->is_in_boundary, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (!thread->rows.lock_holder && !boundaries_need_lock && !thread->stands_by)
        return;
    thread->is_in_boundary = false;
    rows_lock(&thread->rows);
}

static ALWAYS_INLINE void boundary_leave(struct thread *thread)
{
    if (thread->is_in_boundary)
        atomic_store_explicit(&thread->is_in_boundary, false, memory_order_release);
    else
        rows_unlock(&thread->rows);
}
