/* Looks at where a thread is, at even steps of its CPU time.
 *
 * perf's software clock writes into a ring, and disturbs nothing. Where that is refused, a timer on
 * the thread's CPU clock sends a signal at each tick of the kernel. It is one of the two signals
 * that glibc keeps for itself, and that its functions let no program see, block or reset. */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { SAMPLER_SIGNAL = 33, TICK_CAPACITY = 1024 };

struct tick {
    uint64_t at_ns; /* monotonic */
    uintptr_t pc;
};

/* Zeroed at the start. */
struct sampler {
    uint64_t period_ns; /* that one tick stands for */
    uint64_t started_cpu_ns;
    struct perf_event_mmap_page *ring;
    bool has_timer;
    int timer;
    _Atomic uint32_t head, tail;
    struct tick ticks[TICK_CAPACITY]; /* from the timer */
};

/* On the thread. With neither kind of sampler, there are simply no ticks. */
void sampler_start(struct sampler *sampler);

/* On the thread. Has the timer run even beside a ring, so that engine_rejoin gets called. */
void sampler_start_timer(struct sampler *sampler);

/* From one thread at a time. Returns false when there are no more. */
bool sampler_take(struct sampler *sampler, struct tick *tick);

/* On the thread: the CPU time since its last tick, where that is known; else 0. */
uint64_t sampler_time_since_tick(const struct sampler *sampler);

/* From any thread, and as often as it likes. */
void sampler_stop(struct sampler *sampler);

/* After a raw system call changed the signal's action, whose handler gets all but the timer's from
 * then on. Returns false, and does nothing, unless a timer has been started. */
bool sampler_reclaim_signal(void);

void sampler_forget_parent(void);
