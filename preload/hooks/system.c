/* Changes to the process's code, memory and sandbox that are made where the counting engine does
 * not see the system call. */
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/base/memory.h"
#include "preload/base/seccomp.h"
#include "preload/base/timer_signal.h"
#include "preload/code/generated.h"
#include "preload/code/modules.h"
#include "preload/engine/gate.h"
#include "preload/hooks/forward.h"
#include "preload/hooks/hooks.h"
#include "preload/hooks/waits.h"
#include "preload/process/children.h"
#include "preload/process/process.h"
#include "preload/regions/regions.h"
#include "preload/sources/papi_sets.h"
#include "preload/threads/threads.h"

DEFINE_NEXT(dlclose)
DEFINE_NEXT(mprotect)
DEFINE_NEXT(mlockall)
DEFINE_NEXT(munlockall)
DEFINE_NEXT(prctl)
DEFINE_NEXT(syscall)

HOOK int dlclose(void *handle)
{
    regions_note_unloading(__builtin_return_address(0));
    modules_begin_unloading();
    int result = next_dlclose()(handle);
    if (!dbi_sees_system_calls())
        dbi_code_may_have_changed(0, SIZE_MAX);
    modules_end_unloading();
    forwards_note_unloading();
    return result;
}

static void find_compilers(UNUSED void *data, UNUSED size_t number)
{
    generated_find_compilers();
}

HOOK int mprotect(void *addr, size_t len, int prot)
{
    int result = next_mprotect()(addr, len, prot);

    dbi_code_may_have_changed((uintptr_t)addr, len);
    if ((prot & PROT_EXEC) && *threads_are_measured)
        gate_call(find_compilers, NULL, 0);
    return result;
}

HOOK int mlockall(int flags)
{
    if (!process_is_measured())
        return next_mlockall()(flags);
    int result = memory_lock_all(flags);
    if (result == 0)
        return 0;
    errno = -result;
    return -1;
}

HOOK int munlockall(void)
{
    int result = next_munlockall()();

    if (result == 0)
        memory_note_unlocking();
    return result;
}

static void watch_for_seccomp(long number, const long arguments[])
{
    unsigned mode = seccomp_mode_requested(number, arguments);

    if (mode != SECCOMP_MODE_DISABLED)
        process_enter_sandbox(mode == SECCOMP_MODE_STRICT);
}

/* Like libc's own, these two read as many arguments as the kernel can take. */
HOOK __attribute__((no_sanitize_address)) int prctl(int option, ...)
{
    long a[5] = { option };
    va_list arguments;

    va_start(arguments, option);
    for (size_t i = 1; i < 5; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    watch_for_seccomp(SYS_prctl, a);
    return next_prctl()(option, a[1], a[2], a[3], a[4]);
}

/* Whether a call that succeeded made a process with a copy of our memory. */
static bool system_call_forks(long number, const long arguments[6])
{
    uint64_t flags = (uint64_t)arguments[0];

#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    if (number == CLONE3)
        flags = *(const uint64_t *)arguments[0];
    return (number == SYS_clone || number == CLONE3) && !(flags & (CLONE_VM | CLONE_SETTLS));
}

static int exec_by_number(char *const *environment, void *context)
{
    const long *a = context;

    next_syscall()(SYS_execve, a[0], a[1], environment);
    return -errno;
}

HOOK __attribute__((no_sanitize_address)) long syscall(long sysno, ...)
{
    long a[6];
    va_list arguments;

    va_start(arguments, sysno);
    for (size_t i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_futex)
        return futex_call(next_syscall(), a, __builtin_return_address(0));
    if (sysno == SYS_execve) {
        const struct child_program program = { .file = (const char *)a[0],
                                               .replaces_process = true,
                                               .environment = (char *const *)a[2] };

        children_start(&program, exec_by_number, a);
        return -1;
    }
    if (sysno == SYS_exit_group)
        process_finish();
    watch_for_seccomp(sysno, a);
    long result = next_syscall()(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (result == -1)
        return result;
    if (system_call_forks(sysno, a)) {
        if (result == 0)
            process_note_fork();
        else
            process_note_child();
    }
    if (sysno == SYS_perf_event_open)
        newest_counter_fd = (int)result;
    dbi_native_syscall_done(sysno, a);
    if (sysno == SYS_rt_sigaction && a[0] == TIMER_SIGNAL)
        timer_signal_reclaim();
    return result;
}
