#include "preload/engine/x86_64/handlers.h"

#include <errno.h>

#include "preload/base/timer_signal.h"
#include "preload/engine/dbi.h"
#include "preload/engine/x86_64/entry.h"

enum { LAST_SIGNAL = 64 };

static _Atomic bool wrapping;

static size_t thunk_number(sighandler_t handler)
{
    uintptr_t offset = (uintptr_t)handler - (uintptr_t)dbi_handler_thunks;

    return offset % HANDLER_THUNK_SIZE ? SIZE_MAX : offset / HANDLER_THUNK_SIZE;
}

sighandler_t dbi_wrap_handler(sighandler_t handler)
{
    if (!wrapping || handler == SIG_DFL || handler == SIG_IGN || handler == SIG_HOLD ||
        handler == SIG_ERR || thunk_number(handler) < HANDLER_THUNK_COUNT)
        return handler;
    for (size_t i = 0; i < HANDLER_THUNK_COUNT; i++) {
        sighandler_t taken_by = NULL;

        if (atomic_compare_exchange_strong(&dbi_handlers[i], &taken_by, handler) ||
            taken_by == handler)
            return (sighandler_t)(uintptr_t)(dbi_handler_thunks + i * HANDLER_THUNK_SIZE);
    }
    dbi_disable("a process with so many different signal handlers");
    return handler;
}

sighandler_t dbi_unwrap_handler(sighandler_t handler)
{
    size_t number = thunk_number(handler);

    return number < HANDLER_THUNK_COUNT ? dbi_handlers[number] : handler;
}

/* Its handler is the runtime's, and calls the one that it hides natively. */
static bool is_timers(long number)
{
    return number == TIMER_SIGNAL && timer_signal_is_claimed();
}

static void wrap(int number)
{
    struct kernel_sigaction expected = { 0 }, wrapped, replaced = { 0 };

    if (is_timers(number)) {
        timer_signal_reclaim();
        return;
    }
    if (kernel_sigaction(number, NULL, &expected) != 0)
        return;
    wrapped = expected;
    wrapped.handler = dbi_wrap_handler(expected.handler);
    if (wrapped.handler == expected.handler || kernel_sigaction(number, &wrapped, &replaced) != 0 ||
        replaced.handler == expected.handler)
        return;
    /* Another thread changed the action in between, and its change must stand. */
    replaced.handler = dbi_wrap_handler(replaced.handler);
    kernel_sigaction(number, &replaced, NULL);
}

void handlers_wrap_all(void)
{
    for (int number = 1; wrapping && number <= LAST_SIGNAL; number++)
        wrap(number);
}

void handlers_start(void)
{
    wrapping = true;
    handlers_wrap_all();
}

/* Blocking more signals when all are blocked only makes the kernel read the memory. */
static bool is_readable(const void *eight_bytes)
{
    return KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, eight_bytes, NULL, sizeof(kernel_sigset)) !=
           -EFAULT;
}

static void unwrap_old_action(const long arguments[6])
{
    struct kernel_sigaction *old = (struct kernel_sigaction *)arguments[2];

    if (old)
        old->handler = dbi_unwrap_handler(old->handler);
}

long handlers_change_action(const long arguments[6])
{
    const struct kernel_sigaction *action = (const struct kernel_sigaction *)arguments[1];
    struct kernel_sigaction wrapped;

    if (action && !is_timers(arguments[0]) && is_readable(action) && is_readable(&action->mask)) {
        wrapped = *action;
        wrapped.handler = dbi_wrap_handler(action->handler);
        action = &wrapped;
    }
    long result = KERNEL_CALL(SYS_rt_sigaction, arguments[0], action, arguments[2], arguments[3]);
    if (result == 0)
        unwrap_old_action(arguments);
    if (is_timers(arguments[0]))
        timer_signal_reclaim();
    return result;
}

void handlers_action_was_changed(const long arguments[6])
{
    unwrap_old_action(arguments);
    if (wrapping && arguments[1])
        wrap((int)arguments[0]);
}
