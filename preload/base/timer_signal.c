#include "preload/base/timer_signal.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "preload/base/kernel.h"

typedef void signal_action(int number, siginfo_t *info, void *context);

static void (*timer_listener)(ucontext_t *context);
static struct kernel_sigaction own_action; /* zeroed until it is claimed */
static sighandler_t _Atomic hidden_handler;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): sigaction, under a name that nothing hooks. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

ARCH_SIGNAL_HANDLER static void on_signal(int number, siginfo_t *info, void *context)
{
    sighandler_t hidden = hidden_handler;
    int saved_errno = errno;

    if (info->si_code == SI_TIMER)
        timer_listener(context);
    else if (hidden != SIG_DFL && hidden != SIG_IGN)
        ((signal_action *)(uintptr_t)hidden)(number, info, context);
    errno = saved_errno;
}

/* A handler needs libc's way back from a signal, which debuggers and unwinders know. libc refuses
 * our signal, so it makes the action for one that the kernel never sends. */
static bool make_action(void)
{
    struct sigaction action = { .sa_sigaction = on_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
    struct kernel_sigaction programs = { 0 };

    memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
    return kernel_sigaction(SIGSTKFLT, NULL, &programs) == 0 &&
           __sigaction(SIGSTKFLT, &action, NULL) == 0 &&
           kernel_sigaction(SIGSTKFLT, &programs, &own_action) == 0;
}

static bool install(void)
{
    struct kernel_sigaction found = { 0 };

    if (kernel_sigaction(TIMER_SIGNAL, NULL, &found) != 0)
        return false;
    if (found.handler == own_action.handler)
        return true;
    hidden_handler = found.handler;
    return kernel_sigaction(TIMER_SIGNAL, &own_action, NULL) == 0;
}

bool timer_signal_claim(void (*listener)(ucontext_t *context))
{
    timer_listener = listener;
    return (timer_signal_is_claimed() || make_action()) && install();
}

bool timer_signal_is_claimed(void)
{
    return own_action.handler != NULL;
}

void timer_signal_reclaim(void)
{
    if (timer_signal_is_claimed())
        install();
}
