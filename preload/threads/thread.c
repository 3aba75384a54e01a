#include "preload/threads/thread.h"

THREAD_LOCAL struct thread *current_thread;

void thread_update_counting(struct thread *thread)
{
    if (thread->counting->set_counting)
        thread->counting->set_counting(thread->counters,
                                       thread->times.waiting != WAITING_NATIVELY &&
                                           thread_needs_counts(thread));
}
