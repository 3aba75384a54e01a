/* The ways to a new process that run no atfork handler, and the news of a child's death. */
#include <sched.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/base/settings.h"
#include "preload/hooks/hooks.h"
#include "preload/ledger/handover.h"
#include "preload/process/children.h"
#include "preload/process/process.h"
#include "preload/process/program.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-redundant-declaration): glibc 2.34's. */
pid_t _Fork(void);

DEFINE_NEXT(_Fork)
DEFINE_NEXT(clone)
DEFINE_NEXT(wait)
DEFINE_NEXT(waitpid)
DEFINE_NEXT(wait3)
DEFINE_NEXT(wait4)
DEFINE_NEXT(waitid)

HOOK pid_t _Fork(void)
{
    process_note_child();
    pid_t child = next__Fork()();
    if (child == 0)
        process_note_fork();
    return child;
}

struct clone_start {
    int (*function)(void *);
    void *argument;
};

/* The child has a copy of its parent's stack, and ends with no destructors. */
static int run_clone(void *opaque)
{
    const struct clone_start *start = opaque;

    process_note_fork();
    int status = start->function(start->argument);
    process_finish();
    return status;
}

HOOK __attribute__((no_sanitize_address)) int clone(int (*fn)(void *), void *child_stack, int flags,
                                                    void *arg, ...)
{
    struct clone_start start = { fn, arg };
    bool is_followed = fn && !(flags & (CLONE_VM | CLONE_SETTLS));
    va_list arguments;

    va_start(arguments, arg);
    pid_t *parent_id = va_arg(arguments, pid_t *);
    void *storage = va_arg(arguments, void *);
    pid_t *child_id = va_arg(arguments, pid_t *);
    va_end(arguments);
    process_note_child();
    int child = next_clone()(is_followed ? run_clone : fn, child_stack, flags,
                             is_followed ? &start : arg, parent_id, storage, child_id);
    if (child > 0 && !is_followed && !(flags & (CLONE_THREAD | CLONE_VFORK)) &&
        process_is_measured())
        children_note_unfollowed(program_name(),
                                 "it cloned a process that shares its memory or has other "
                                 "thread-local storage; use fork or a thread");
    return child;
}

static void note_death(pid_t child, int signal_number)
{
    if (settings.run_id && child > 0)
        handover_note_death((uint32_t)child, (uint32_t)signal_number);
}

static pid_t note_status(pid_t child, const int *status)
{
    if (child > 0 && WIFSIGNALED(*status))
        note_death(child, WTERMSIG(*status));
    return child;
}

HOOK pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage)
{
    int own_status = 0, *status = stat_loc ? stat_loc : &own_status;

    return note_status(next_wait4()(pid, status, options, usage), status);
}

HOOK pid_t wait3(int *stat_loc, int options, struct rusage *usage)
{
    int own_status = 0, *status = stat_loc ? stat_loc : &own_status;

    return note_status(next_wait3()(status, options, usage), status);
}

HOOK pid_t waitpid(pid_t pid, int *stat_loc, int options)
{
    int own_status = 0, *status = stat_loc ? stat_loc : &own_status;

    return note_status(next_waitpid()(pid, status, options), status);
}

HOOK pid_t wait(int *stat_loc)
{
    int own_status = 0, *status = stat_loc ? stat_loc : &own_status;

    return note_status(next_wait()(status), status);
}

HOOK int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options)
{
    int result = next_waitid()(idtype, id, infop, options);

    if (result == 0 && infop && (infop->si_code == CLD_KILLED || infop->si_code == CLD_DUMPED))
        note_death(infop->si_pid, infop->si_status);
    return result;
}
