/* Signal handlers that are installed outside a region, where the counting engine does not see the
 * system call. The program always gets its own handlers back. */
#include <pthread.h>
#include <signal.h>

#include "preload/engine/dbi.h"
#include "preload/hooks/hooks.h"
#include "preload/regions/regions.h"

DEFINE_NEXT(sigaction)
DEFINE_NEXT(signal)
DEFINE_NEXT(__sysv_signal)
DEFINE_NEXT(pthread_cancel)

HOOK int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    struct sigaction wrapped;

    if (act) {
        wrapped = *act;
        wrapped.sa_handler = dbi_wrap_handler(act->sa_handler);
    }
    int result = next_sigaction()(sig, act ? &wrapped : NULL, oact);
    if (result == 0 && oact)
        oact->sa_handler = dbi_unwrap_handler(oact->sa_handler);
    return result;
}

HOOK sighandler_t signal(int sig, sighandler_t handler)
{
    return dbi_unwrap_handler(next_signal()(sig, dbi_wrap_handler(handler)));
}

/* What `signal` is called under a strict -std. */
HOOK sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return dbi_unwrap_handler(next___sysv_signal()(sig, dbi_wrap_handler(handler)));
}

/* glibc installs its cancellation handler at the first call, behind the hooks above, and signals
 * the thread at once. So the counting engine must see the system calls of that one. */
HOOK int pthread_cancel(pthread_t th)
{
    static _Atomic bool was_called;

    if (was_called)
        return next_pthread_cancel()(th);
    regions_set_watching(true);
    int error = next_pthread_cancel()(th);
    regions_set_watching(false);
    was_called = true;
    return error;
}
