/* The one way from the program into the runtime's state.
 *
 * A hook may itself be running as translated code. The gate leaves the code cache, runs the task
 * natively, and returns into the cache if the thread is then in a region. It keeps errno, and drops
 * a call that interrupts another on the same thread. */
#pragma once

#include <errno.h>
#include <stdint.h>

#include "preload/base/guest.h"
#include "preload/engine/dbi.h"

/* Returns 0, so that a hook can end with it. */
int gate_call(gate_task *task, void *data, size_t number);

/* The body of gate_call. Returns the code to go on in, or NULL to return to `caller` natively. */
void *gate_run(gate_task *task, void *data, size_t number, void *caller);

/* Set once the process has a source that is not the counting engine. A hot hook can then save the
 * cost of gate_call by using gate_run_inline, with `may_translate` false. */
extern bool gate_never_translates;

/* The stack frame of the call under way. A later call that is not deeper in the stack shows that
 * a signal handler jumped out of that one. */
extern THREAD_LOCAL volatile uintptr_t gate_active_frame;

static ALWAYS_INLINE void *gate_run_inline(gate_task *task, void *data, size_t number,
                                           bool may_translate, void *caller)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (frame < gate_active_frame)
        return NULL;
    int saved_errno = errno;
    if (may_translate)
        dbi_enter_runtime();
    gate_active_frame = frame;
    task(data, number);
    gate_active_frame = 0;
    void *continuation = may_translate ? dbi_leave_runtime(caller) : NULL;
    errno = saved_errno;
    return continuation;
}
