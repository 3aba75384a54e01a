#include "preload/hooks/waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "preload/hooks/forward.h"
#include "preload/hooks/hooks.h"
#include "preload/process/host_libc.h"
#include "preload/regions/pools.h"

typedef int sync_function(void *object, word second, word third, word fourth);

/* Before glibc 2.36, dlsym gave the condition variables of 2002 in place of today's. */
static void *find_in_libc(const char *name)
{
    host_libc_require();
    void *function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (function)
        return function;
    dlerror();
    return library_symbol(RTLD_NEXT, name);
}

/* The hook has a name of its own in C, so that it need not match libc's declaration. */
#define DEFINE_HOOK(name, before, after)                                                           \
    static sync_function *next_##name;                                                             \
    EARLY_CONSTRUCTOR static void find_next_##name(void)                                           \
    {                                                                                              \
        next_##name = find_in_libc(#name);                                                         \
    }                                                                                              \
    HOOK sync_function hook_##name __asm__(#name);                                                 \
    int hook_##name(void *object, word second, word third, word fourth)                            \
    {                                                                                              \
        const void *caller = __builtin_return_address(0);                                          \
        if (!next_##name)                                                                          \
            find_next_##name();                                                                    \
        before(object, caller);                                                                    \
        int result = next_##name(object, second, third, fourth);                                   \
        after(object, caller);                                                                     \
        return result;                                                                             \
    }

static void wake_one(const void *object, const void *caller)
{
    pools_before_waking(object, WAKES_ONE, caller);
}

static void wake_all(const void *object, const void *caller)
{
    pools_before_waking(object, WAKES_ALL, caller);
}

static void meet_all(const void *object, const void *caller)
{
    pools_before_waking(object, MEETS_ALL, caller);
    pools_before_waiting(object, caller);
}

static void do_nothing(UNUSED const void *object, UNUSED const void *caller)
{
}

#define DEFINE_WAIT(name) DEFINE_HOOK(name, pools_before_waiting, pools_after_waiting)

DEFINE_HOOK(pthread_cond_signal, wake_one, do_nothing)
DEFINE_HOOK(pthread_cond_broadcast, wake_all, do_nothing)
DEFINE_WAIT(pthread_cond_wait)
DEFINE_WAIT(pthread_cond_timedwait)
DEFINE_WAIT(pthread_cond_clockwait)
DEFINE_HOOK(pthread_barrier_wait, meet_all, pools_after_waiting)
DEFINE_HOOK(cnd_signal, wake_one, do_nothing)
DEFINE_HOOK(cnd_broadcast, wake_all, do_nothing)
DEFINE_WAIT(cnd_wait)
DEFINE_WAIT(cnd_timedwait)
DEFINE_HOOK(sem_post, wake_one, do_nothing)
DEFINE_WAIT(sem_wait)
DEFINE_WAIT(sem_timedwait)
DEFINE_WAIT(sem_clockwait)

long futex_call(long (*next)(long, ...), const long arguments[6], const void *caller)
{
    const long *a = arguments;
    const void *address = (const void *)a[0];
    int operation = (int)a[1] & FUTEX_CMD_MASK;
    bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;

    if (waits)
        pools_before_waiting(address, caller);
    else if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
        pools_before_waking(address, (int)a[2] == 1 ? WAKES_ONE : WAKES_ALL, caller);
    long result = next(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (waits)
        pools_after_waiting(address, caller);
    return result;
}
