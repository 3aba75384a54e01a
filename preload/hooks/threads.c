/* A new thread first gets its counters, if the program is counted whole, and takes up the regions
 * that it was started in. */
#include "preload/threads/threads.h"

#include <pthread.h>
#include <threads.h>

#include "preload/base/seccomp.h"
#include "preload/base/timer_signal.h"
#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/process/process.h"
#include "preload/regions/pools.h"

DEFINE_NEXT(pthread_create)
DEFINE_NEXT(thrd_create)

static void note_lack_of_memory(UNUSED void *data, UNUSED size_t number)
{
    threads_note_lack_of_memory();
}

/* NULL if the thread is to pass through. */
static struct worker_thread *reserve(struct thread_start start)
{
    process_load();
    bool needs_counters = threads_count_whole() && !dbi_follows_new_threads();
    if (!needs_counters && !pools_want_workers())
        return NULL;
    struct worker_thread *worker = workers_reserve();
    if (worker) {
        worker->start = start;
        worker->reserved = needs_counters ? threads_reserve() : NULL;
        pools_prepare_worker(worker);
    }
    if (needs_counters && (!worker || !worker->reserved))
        gate_call(note_lack_of_memory, NULL, 0);
    return worker;
}

static void add_thread(void *data, UNUSED size_t number)
{
    struct worker_thread *worker = data;

    if (worker->reserved)
        threads_add_whole(worker->reserved);
    if (pools_want_workers() && workers_begin(worker) == 0)
        pools_begin_worker();
    else
        workers_release(worker);
}

static void *run_posix(void *worker)
{
    struct thread_start start = ((struct worker_thread *)worker)->start;

    gate_call(add_thread, worker, 0);
    return start.posix(start.argument);
}

static int run_c11(void *worker)
{
    struct thread_start start = ((struct worker_thread *)worker)->start;

    gate_call(add_thread, worker, 0);
    return start.c11(start.argument);
}

/* glibc takes the timers' signal back for a process's first thread. */
static void after_creating(struct worker_thread *worker, bool has_failed)
{
    if (has_failed && worker) {
        threads_release(worker->reserved);
        workers_release(worker);
    }
    if (!process_is_sandboxed && !dbi_sees_system_calls())
        timer_signal_reclaim();
}

HOOK int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                        void *(*start_routine)(void *), void *arg)
{
    struct worker_thread *worker =
        reserve((struct thread_start){ .posix = start_routine, .argument = arg });
    int error = next_pthread_create()(newthread, attr, worker ? run_posix : start_routine,
                                      worker ? worker : arg);

    after_creating(worker, error != 0);
    return error;
}

HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct worker_thread *worker = reserve((struct thread_start){ .c11 = func, .argument = arg });
    int result = next_thrd_create()(thr, worker ? run_c11 : func, worker ? worker : arg);

    after_creating(worker, result != thrd_success);
    return result;
}
