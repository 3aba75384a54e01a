/* New threads of a program that is counted whole get their counters first. Others pass through. */
#include "preload/threads/threads.h"

#include <pthread.h>
#include <threads.h>

#include "preload/base/seccomp.h"
#include "preload/base/timer_signal.h"
#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/process/process.h"

DEFINE_NEXT(pthread_create)
DEFINE_NEXT(thrd_create)

static void note_lack_of_memory(UNUSED void *data, UNUSED size_t number)
{
    threads_note_lack_of_memory();
}

/* NULL if the thread is not to be counted from here. */
static struct thread *reserve(struct thread_start start)
{
    process_load();
    if (!threads_count_whole() || dbi_follows_new_threads())
        return NULL;
    struct thread *thread = threads_reserve();
    if (thread)
        thread->start = start;
    else
        gate_call(note_lack_of_memory, NULL, 0);
    return thread;
}

static void add_thread(void *reserved, UNUSED size_t number)
{
    threads_add_whole(reserved);
}

static void *run_posix(void *reserved)
{
    struct thread_start start = ((struct thread *)reserved)->start;

    gate_call(add_thread, reserved, 0);
    return start.posix(start.argument);
}

static int run_c11(void *reserved)
{
    struct thread_start start = ((struct thread *)reserved)->start;

    gate_call(add_thread, reserved, 0);
    return start.c11(start.argument);
}

/* glibc takes the timers' signal back for a process's first thread. */
static void after_creating(struct thread *reserved, bool has_failed)
{
    if (has_failed)
        threads_release(reserved);
    if (!process_is_sandboxed && !dbi_sees_system_calls())
        timer_signal_reclaim();
}

HOOK int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                        void *(*start_routine)(void *), void *arg)
{
    struct thread *reserved =
        reserve((struct thread_start){ .posix = start_routine, .argument = arg });
    int error = next_pthread_create()(newthread, attr, reserved ? run_posix : start_routine,
                                      reserved ? reserved : arg);

    after_creating(reserved, error != 0);
    return error;
}

HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct thread *reserved = reserve((struct thread_start){ .c11 = func, .argument = arg });
    int result = next_thrd_create()(thr, reserved ? run_c11 : func, reserved ? reserved : arg);

    after_creating(reserved, result != thrd_success);
    return result;
}
