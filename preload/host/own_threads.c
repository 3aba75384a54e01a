#include "preload/host/own_threads.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/base/clock.h"

/* The sender, libzmq's two and the one that waits for the program's last thread, with room over. */
enum { OWN_THREADS_MAX = 8 };

static struct own_threads {
    _Atomic unsigned count;
    struct own_thread {
        _Atomic clockid_t cpu_clock; /* 0 until it is known */
        _Atomic uint64_t cpu_ns;     /* as last read, which outlasts the thread */
    } threads[OWN_THREADS_MAX];
} own;

THREAD_LOCAL bool starts_own_threads;

bool own_thread_start(pthread_t *thread, void *(*body)(void *))
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    starts_own_threads = true;
    bool started = pthread_create(thread, NULL, body, NULL) == 0;
    starts_own_threads = false;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void own_threads_add(pthread_t thread)
{
    unsigned index = own.count++;
    clockid_t cpu_clock;

    if (index < OWN_THREADS_MAX && pthread_getcpuclockid(thread, &cpu_clock) == 0)
        own.threads[index].cpu_clock = cpu_clock;
}

uint64_t own_threads_cpu_ns(void)
{
    uint64_t sum_ns = 0;

    for (struct own_thread *thread = own.threads; thread < own.threads + OWN_THREADS_MAX;
         thread++) {
        clockid_t cpu_clock = thread->cpu_clock;
        uint64_t cpu_ns = cpu_clock ? clock_ns(cpu_clock) : 0;

        if (cpu_ns)
            thread->cpu_ns = cpu_ns;
        sum_ns += cpu_ns ? cpu_ns : thread->cpu_ns;
    }
    return sum_ns;
}

/* A thread's clock can be read until it has made its last system call. */
void own_threads_await_end(void)
{
    enum { POLL_PERIOD_US = 100 };
    uint64_t deadline_ns = monotonic_ns() + NS_PER_S;
    struct timespec unused;

    for (size_t i = 0; i < OWN_THREADS_MAX; i++) {
        clockid_t cpu_clock = own.threads[i].cpu_clock;

        while (cpu_clock && clock_gettime(cpu_clock, &unused) == 0 && monotonic_ns() < deadline_ns)
            usleep(POLL_PERIOD_US);
    }
}

void own_threads_forget_parent(void)
{
    own = (struct own_threads){ .count = 0 };
}
