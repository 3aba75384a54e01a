/* System calls that bypass libc, and so our own hooks, errno and thread cancellation. Each returns
 * its result, or -errno. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "preload/base/arch/arch.h"

/* For headers that are older than the kernel. */
enum { CLONE3 = 435 };

/* The kernel's signal set, which is smaller than libc's. */
typedef uint64_t kernel_sigset;

static inline kernel_sigset signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

/* Takes up to six arguments of any scalar type. */
#define KERNEL_CALL(...) KERNEL_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_CALL_(number, a, b, c, d, e, f, ...)                                                \
    kernel_call(number, (const long[6]){ (long)(a), (long)(b), (long)(c), (long)(d), (long)(e),    \
                                         (long)(f) })

struct kernel_sigaction {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    kernel_sigset mask;
};

static inline long kernel_sigaction(int signal_number, const struct kernel_sigaction *action,
                                    struct kernel_sigaction *old)
{
    return KERNEL_CALL(SYS_rt_sigaction, signal_number, action, old, sizeof(kernel_sigset));
}

/* A new file is its user's alone. */
static inline int kernel_open(const char *path, int flags)
{
    return (int)KERNEL_CALL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

static inline void kernel_close(int fd)
{
    KERNEL_CALL(SYS_close, fd);
}

static inline rlim_t soft_limit(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}
