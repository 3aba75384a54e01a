/* A process's own seccomp filter, under which any system call of ours could kill it. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Set once it has one. The runtime then makes as few system calls as it can. */
extern bool process_is_sandboxed;

/* The SECCOMP_MODE_ that a system call asks for. Libraries probe for features with calls that are
 * meant to fail; those ask for none. */
static inline unsigned seccomp_mode_requested(long number, const long arguments[])
{
    bool by_prctl = number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP;
    bool by_seccomp = number == SYS_seccomp;
    int first = (int)arguments[0], second = (int)arguments[1];

    if ((by_prctl && second == SECCOMP_MODE_STRICT) ||
        (by_seccomp && first == SECCOMP_SET_MODE_STRICT && second == 0))
        return SECCOMP_MODE_STRICT;
    if (((by_prctl && second == SECCOMP_MODE_FILTER) ||
         (by_seccomp && first == SECCOMP_SET_MODE_FILTER)) &&
        arguments[2])
        return SECCOMP_MODE_FILTER;
    return SECCOMP_MODE_DISABLED;
}
