/* A thread's timer is silent while it sleeps, so it brings the ledger up to date first. The
 * counting engine sees to that itself, before any system call. */
#include <time.h>
#include <unistd.h>

#include "preload/engine/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/process/process.h"
#include "preload/threads/own_thread.h"
#include "preload/threads/threads.h"

DEFINE_NEXT(sleep)
DEFINE_NEXT(usleep)
DEFINE_NEXT(nanosleep)
DEFINE_NEXT(clock_nanosleep)
DEFINE_NEXT(pause)

static void make_checkpoint(UNUSED void *data, UNUSED size_t number)
{
    own_thread_checkpoint_if_affordable();
}

static void before_sleep(void)
{
    const struct thread *thread = *threads_are_measured ? current_thread : NULL;

    if (thread && (thread->whole.row || thread->is_in_region) && !dbi_sees_system_calls() &&
        process_is_measured())
        gate_call(make_checkpoint, NULL, 0);
}

HOOK unsigned sleep(unsigned seconds)
{
    before_sleep();
    return next_sleep()(seconds);
}

HOOK int usleep(useconds_t useconds)
{
    before_sleep();
    return next_usleep()(useconds);
}

HOOK int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    before_sleep();
    return next_nanosleep()(requested_time, remaining);
}

HOOK int clock_nanosleep(clockid_t clock_id, int flags, const struct timespec *req,
                         struct timespec *rem)
{
    before_sleep();
    return next_clock_nanosleep()(clock_id, flags, req, rem);
}

HOOK int pause(void)
{
    before_sleep();
    return next_pause()();
}
