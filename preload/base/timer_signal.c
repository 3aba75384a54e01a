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

    arch_begin_signal_handler();
    if (info->si_code == SI_TIMER)
        timer_listener(context);
    else if (hidden != SIG_DFL && hidden != SIG_IGN)
        ((signal_action *)(uintptr_t)hidden)(number, info, context);
    errno = saved_errno;
}

/* A handler needs libc's way back from a signal, which debuggers and unwinders know. libc refuses
 * our signal, so it makes the action for one that the kernel never sends. */
static int make_action(void)
{
    struct sigaction action = { .sa_sigaction = on_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
    struct kernel_sigaction programs = { 0 };

    memset(&action.sa_mask, 0xff, sizeof(action.sa_mask));
    long result = kernel_sigaction(SIGSTKFLT, NULL, &programs);
    if (result)
        return (int)result;
    if (__sigaction(SIGSTKFLT, &action, NULL) != 0)
        return -errno;
    return (int)kernel_sigaction(SIGSTKFLT, &programs, &own_action);
}

static int install(void)
{
    struct kernel_sigaction found = { 0 };
    long result = kernel_sigaction(TIMER_SIGNAL, NULL, &found);

    if (result || found.handler == own_action.handler)
        return (int)result;
    hidden_handler = found.handler;
    return (int)kernel_sigaction(TIMER_SIGNAL, &own_action, NULL);
}

int timer_signal_claim(void (*listener)(ucontext_t *context))
{
    timer_listener = listener;
    int result = timer_signal_is_claimed() ? 0 : make_action();
    if (result)
        return result;
    return install();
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
