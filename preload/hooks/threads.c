/* New threads of a program that is counted whole get their counters first. Others pass through. */
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#include "preload/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/host/own_threads.h"
#include "preload/regions/followed_threads.h"
#include "preload/regions/whole_threads.h"
#include "preload/runtime.h"

DEFINE_NEXT(pthread_create)
DEFINE_NEXT(thrd_create)

struct start {
    void *(*posix)(void *);
    thrd_start_t c11;
    void *argument;
};

/* NULL if the thread is not to be counted. */
static struct start *wrap(struct start start)
{
    if (starts_own_threads)
        return NULL;
    runtime_load();
    bool is_counted =
        *runtime_measuring && (whole_threads_are_counted() ||
                               (followed_threads_are_wanted() && !dbi_follows_new_threads()));
    struct start *copy = is_counted ? malloc(sizeof(*copy)) : NULL;

    if (copy)
        *copy = start;
    return copy;
}

static struct start unwrap(struct start *wrapped)
{
    struct start start = *wrapped;

    free(wrapped);
    if (whole_threads_are_counted())
        whole_threads_add_current();
    else
        gate_call(followed_thread_begin, NULL, 0);
    return start;
}

static void *run_posix(void *wrapped)
{
    struct start start = unwrap(wrapped);

    return start.posix(start.argument);
}

static int run_c11(void *wrapped)
{
    struct start start = unwrap(wrapped);

    return start.c11(start.argument);
}

HOOK int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                        void *(*start_routine)(void *), void *arg)
{
    struct start *start = wrap((struct start){ .posix = start_routine, .argument = arg });
    int error = next_pthread_create()(newthread, attr, start ? run_posix : start_routine,
                                      start ? start : arg);

    if (error)
        free(start);
    else if (starts_own_threads)
        own_threads_add(*newthread);
    return error;
}

HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct start *start = wrap((struct start){ .c11 = func, .argument = arg });
    int result = next_thrd_create()(thr, start ? run_c11 : func, start ? start : arg);

    if (result != thrd_success)
        free(start);
    return result;
}
