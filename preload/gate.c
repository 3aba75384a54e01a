#include "preload/gate.h"

#include <errno.h>
#include <stdint.h>

#include "preload/dbi/dbi.h"
#include "preload/guest.h"

/* The stack frame of the call under way. A later call that is not deeper in the stack shows that
 * a signal handler jumped out of that one. */
static THREAD_LOCAL volatile uintptr_t active_frame;

void *gate_run(gate_task *task, const char *text, size_t length, void *caller)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (frame < active_frame)
        return NULL;
    int *error_number = &errno, saved_errno = *error_number;
    dbi_enter_runtime();
    active_frame = frame;
    task(text, length);
    active_frame = 0;
    void *continuation = dbi_leave_runtime(caller);
    *error_number = saved_errno;
    return continuation;
}

#if !DBI_SUPPORTED
int gate_call(gate_task *task, const char *text, size_t length)
{
    gate_run(task, text, length, NULL);
    return 0;
}
#endif
