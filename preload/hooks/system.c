/* Changes to the process's code and sandbox that are made outside a region, where the counting
 * engine does not see the system call. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/dbi/dbi.h"
#include "preload/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/host/seccomp.h"
#include "preload/runtime.h"
#include "preload/sources/papi_sets.h"

DEFINE_NEXT(dlclose)
DEFINE_NEXT(mprotect)
DEFINE_NEXT(prctl)
DEFINE_NEXT(syscall)

HOOK int dlclose(void *handle)
{
    int result = next_dlclose()(handle);

    if (!dbi_sees_system_calls())
        dbi_code_may_have_changed(0, SIZE_MAX);
    return result;
}

HOOK int mprotect(void *addr, size_t len, int prot)
{
    int result = next_mprotect()(addr, len, prot);

    dbi_code_may_have_changed((uintptr_t)addr, len);
    return result;
}

static void enter_sandbox(const char *unused, size_t mode)
{
    (void)unused;
    runtime_enter_sandbox(mode == SECCOMP_MODE_STRICT);
}

static void watch_for_seccomp(long number, const long arguments[])
{
    unsigned mode = seccomp_mode_requested(number, arguments);

    if (mode != SECCOMP_MODE_DISABLED)
        gate_call(enter_sandbox, NULL, mode);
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

HOOK __attribute__((no_sanitize_address)) long syscall(long sysno, ...)
{
    long a[6];
    va_list arguments;

    va_start(arguments, sysno);
    for (size_t i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    watch_for_seccomp(sysno, a);
    long result = next_syscall()(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (sysno == SYS_perf_event_open && result != -1)
        newest_counter_fd = (int)result;
    if (result != -1)
        dbi_native_syscall_done(sysno, a);
    return result;
}
