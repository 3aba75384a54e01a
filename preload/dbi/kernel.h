/* System calls that bypass libc, and so our own hooks, errno and thread cancellation. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

/* The kernel's signal set, which is smaller than libc's. */
typedef uint64_t kernel_sigset;

static inline kernel_sigset signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

/* Returns the result, or -errno. */
static inline long kernel_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Takes up to four arguments of any scalar type. */
#define KERNEL_CALL(...) KERNEL_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0)
#define KERNEL_CALL_(number, a, b, c, d, ...)                                                      \
    kernel_call(number, (const long[6]){ (long)(a), (long)(b), (long)(c), (long)(d) })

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
