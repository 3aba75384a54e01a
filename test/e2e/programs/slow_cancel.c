/* A pthread_cancel that takes long enough for the thread's timer to tick before libc's begins. */
#include <dlfcn.h>
#include <pthread.h>

#include "common/base/clock.h"

int pthread_cancel(pthread_t th)
{
    int (*next)(pthread_t) = (int (*)(pthread_t))dlsym(RTLD_NEXT, "pthread_cancel");
    uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 30 * NS_PER_MS;

    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        for (volatile int turn = 0; turn < 10000; turn++)
            continue;
    }
    return next(th);
}
