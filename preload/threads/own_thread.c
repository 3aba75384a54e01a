#include "preload/threads/own_thread.h"

#include <errno.h>

#include "common/base/clock.h"
#include "preload/threads/checkpoint.h"
#include "preload/threads/threads.h"

/* Optional checkpoints take one part in this many of a thread's time, after an allowance. */
enum { OPTIONAL_PARTS = 200, OPTIONAL_ENTRY_COST_NS = 1000 };
#define OPTIONAL_ALLOWANCE_NS (400 * NS_PER_MS)

static struct thread *lock_current_thread(void)
{
    struct thread *thread = *threads_are_measured ? current_thread : NULL;

    if (thread)
        rows_lock(&thread->rows);
    return thread;
}

void own_thread_set_waiting(enum waiting waiting)
{
    struct thread *thread = lock_current_thread();

    if (!thread)
        return;
    checkpoint_make(thread, BY_ITSELF);
    thread->times.waiting = waiting;
    thread->times.next_checkpoint_ns = 0;
    thread_update_counting(thread);
    rows_unlock(&thread->rows);
}

int own_thread_checkpoint_if_affordable(void)
{
    struct thread *thread = lock_current_thread();

    if (!thread)
        return 0;
    struct thread_times *times = &thread->times;
    uint64_t now_ns = monotonic_ns();
    bool is_affordable = now_ns + OPTIONAL_ALLOWANCE_NS >= times->affordable_from_ns;
    if (is_affordable) {
        checkpoint_make(thread, BY_ITSELF);
        uint64_t cost_ns = times->checkpoint_end_ns - now_ns + OPTIONAL_ENTRY_COST_NS;
        times->affordable_from_ns =
            MAX(times->affordable_from_ns, now_ns) + OPTIONAL_PARTS * cost_ns;
    }
    rows_unlock(&thread->rows);
    return is_affordable ? 0 : -EBUSY;
}

void own_thread_take_samples(void)
{
    struct thread *thread = lock_current_thread();

    if (!thread)
        return;
    checkpoint_take_samples(thread);
    rows_unlock(&thread->rows);
}

uint64_t own_thread_discount_stall(uint64_t duration_ns)
{
    struct thread *thread = lock_current_thread();

    if (!thread)
        return 0;
    uint64_t off_cpu_ns = thread_discount_stall(thread, duration_ns);
    rows_unlock(&thread->rows);
    return off_cpu_ns;
}

void own_thread_hurry_timer(void)
{
    if (*threads_are_measured && current_thread)
        sampler_hurry(&current_thread->sampler);
}
