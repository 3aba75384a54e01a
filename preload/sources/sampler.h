/* Looks at where a thread is, at even steps of its CPU time, under any source.
 *
 * perf's software clock writes into a ring, and disturbs nothing. A timer on the thread's CPU clock
 * sends TIMER_SIGNAL, so that the ring is emptied in time. Where perf is refused, or may not look
 * into the kernel, that timer takes the missing samples at each tick of the kernel. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum { SAMPLE_CAPACITY = 512 };

struct cpu_sample {
    uint64_t at_ns; /* monotonic */
    uint64_t duration_ns;
    uintptr_t pc; /* in the program; 0 if unknown */
    bool in_kernel;
};

/* A thread's CPU time. The kernel updates the first two a tick at a time. */
struct cpu_clock_times {
    uint64_t user_ns, all_ns, exact_ns;
};

/* Zeroed at the start. */
struct sampler {
    struct perf_event_mmap_page *ring;
    _Atomic uint32_t head, tail;
    uint64_t period_ns; /* of CPU time between samples; 0 if there are none */
    uint64_t started_cpu_ns;
    struct cpu_clock_times cpu_times; /* at the timer's last signal */
    bool ring_sees_kernel, has_timer, timer_is_always_due;
    bool is_quick; /* the timer signals every few milliseconds */
    int timer;
    struct cpu_sample samples[SAMPLE_CAPACITY]; /* from the timer */
};

/* The exact clock of a thread of this process. It reads 0 once the thread has gone. */
clockid_t thread_cpu_clock(pid_t thread_id);

/* On the thread, once TIMER_SIGNAL is claimed. Without a timer, it takes no samples. */
void sampler_start(struct sampler *sampler);

/* On the thread: has the timer signal at each tick of the kernel from now on. */
void sampler_hurry(struct sampler *sampler);

/* On the thread: has it signal every few milliseconds, if that cannot cut a sleep short. */
void sampler_quicken(struct sampler *sampler);

/* On the thread, for each signal of its timer. */
void sampler_note_signal(struct sampler *sampler, uintptr_t pc);

static inline bool sampler_has_samples(const struct sampler *sampler)
{
    const struct perf_event_mmap_page *ring = sampler->ring;

    return (ring && ring->data_tail != __atomic_load_n(&ring->data_head, __ATOMIC_RELAXED)) ||
           sampler->head != sampler->tail;
}

/* From one thread at a time. Returns 0, or -EAGAIN when there are no more. */
int sampler_take(struct sampler *sampler, struct cpu_sample *sample);

/* On the thread: the CPU time since its last sample, where that is known; else 0. */
uint64_t sampler_time_since_sample(const struct sampler *sampler);

/* From any thread, and as often as it likes. */
void sampler_stop(struct sampler *sampler);
