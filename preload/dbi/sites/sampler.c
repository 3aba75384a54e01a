#include "preload/dbi/sites/sampler.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "preload/dbi/dbi.h"
#include "preload/dbi/dispatch.h"

enum {
    RING_PERIOD_NS = 1009000, /* no round number, which a periodic program could keep step with */
    PAGE_BYTES = 4096,
    RING_BYTES = 8 * PAGE_BYTES, /* a second of samples */
};

typedef void signal_action(int number, siginfo_t *info, void *context);

static THREAD_LOCAL struct sampler *own_sampler;
static struct kernel_sigaction own_action; /* zeroed until it is installed */
static sighandler_t _Atomic hidden_handler;

static long open_clock(bool with_kernel)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = RING_PERIOD_NS,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
        .sample_regs_user = 1 << PERF_REG_X86_IP,
        .exclude_kernel = !with_kernel,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };

    return kernel_call(SYS_perf_event_open,
                       (const long[6]){ (long)&attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC });
}

/* The mapping keeps the event alive, so no descriptor is left among the program's. */
static void open_ring(struct sampler *sampler)
{
    long fd = open_clock(true);

    if (fd == -EACCES)
        fd = open_clock(false);
    if (fd < 0)
        return;
    void *ring =
        mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    KERNEL_CALL(SYS_close, fd);
    sampler->ring = ring == MAP_FAILED ? NULL : ring;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct sampler *sampler = own_sampler;
    sighandler_t hidden = hidden_handler;

    if (info->si_code != SI_TIMER) {
        if (hidden != SIG_DFL && hidden != SIG_IGN)
            ((signal_action *)(uintptr_t)hidden)(number, info, context);
        return;
    }
    if (sampler && !sampler->ring && sampler->head - sampler->tail < TICK_CAPACITY) {
        sampler->ticks[sampler->head % TICK_CAPACITY] =
            (struct tick){ monotonic_ns(),
                           (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] };
        sampler->head++;
    }
    dispatch_rejoin(context);
}

/* glibc has installed its handler by the time the sender runs, and lends ours its way back. */
static bool claim_signal(void)
{
    struct kernel_sigaction found = { 0 };

    kernel_sigaction(SAMPLER_SIGNAL, NULL, &found);
    if (found.handler == (sighandler_t)(uintptr_t)on_signal)
        return true;
    if (!own_action.handler && (found.handler == SIG_DFL || found.handler == SIG_IGN))
        return false;
    if (!own_action.handler) {
        own_action = found;
        own_action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        own_action.mask = ~(kernel_sigset)0;
        own_action.handler = (sighandler_t)(uintptr_t)on_signal;
    }
    hidden_handler = dbi_unwrap_handler(found.handler);
    return kernel_sigaction(SAMPLER_SIGNAL, &own_action, NULL) == 0;
}

bool sampler_reclaim_signal(void)
{
    return own_action.handler && claim_signal();
}

/* The kernel looks at CPU timers once a tick, so one that is always due fires at each. */
void sampler_start_timer(struct sampler *sampler)
{
    const struct itimerspec always = { { 0, 1000 }, { 0, 1000 } };
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLER_SIGNAL };

    event._sigev_un._tid = (pid_t)KERNEL_CALL(SYS_gettid);
    if (sampler->has_timer || !claim_signal() ||
        KERNEL_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) != 0)
        return;
    sampler->has_timer = true;
    KERNEL_CALL(SYS_timer_settime, sampler->timer, 0, &always, NULL);
}

void sampler_start(struct sampler *sampler)
{
    struct timespec kernel_tick = { 0 };

    own_sampler = sampler;
    sampler->tail = sampler->head;
    open_ring(sampler);
    sampler->started_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->period_ns = RING_PERIOD_NS;
    if (sampler->ring)
        return;
    clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
    sampler->period_ns = (uint64_t)kernel_tick.tv_nsec;
    sampler_start_timer(sampler);
}

/* Records are made of whole words, so no word wraps around. */
static uint64_t ring_word(const struct sampler *sampler, uint64_t position)
{
    return *(const uint64_t *)((const char *)sampler->ring + PAGE_BYTES + position % RING_BYTES);
}

static bool take_from_ring(struct sampler *sampler, struct tick *tick)
{
    enum { TIME = 8, USER_PC = 24, SAMPLE_SIZE = 32 }; /* offsets in a sample */
    struct perf_event_mmap_page *ring = sampler->ring;

    while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        uint64_t at = ring->data_tail;
        union {
            uint64_t word;
            struct perf_event_header fields;
        } header = { ring_word(sampler, at) };

        *tick = (struct tick){ ring_word(sampler, at + TIME), ring_word(sampler, at + USER_PC) };
        __atomic_store_n(&ring->data_tail, at + header.fields.size, __ATOMIC_RELEASE);
        if (header.fields.type == PERF_RECORD_SAMPLE && header.fields.size == SAMPLE_SIZE)
            return true;
    }
    return false;
}

bool sampler_take(struct sampler *sampler, struct tick *tick)
{
    if (sampler->ring)
        return take_from_ring(sampler, tick);
    if (sampler->tail == sampler->head)
        return false;
    *tick = sampler->ticks[sampler->tail % TICK_CAPACITY];
    sampler->tail++;
    return true;
}

/* The kernel's tick is not in step with a thread's start, so the timer needs no such correction. */
uint64_t sampler_time_since_tick(const struct sampler *sampler)
{
    return sampler->ring
               ? (clock_ns(CLOCK_THREAD_CPUTIME_ID) - sampler->started_cpu_ns) % RING_PERIOD_NS
               : 0;
}

void sampler_stop(struct sampler *sampler)
{
    if (sampler->has_timer)
        KERNEL_CALL(SYS_timer_delete, sampler->timer);
    if (sampler->ring)
        KERNEL_CALL(SYS_munmap, sampler->ring, PAGE_BYTES + RING_BYTES);
    sampler->has_timer = false;
    sampler->ring = NULL;
    if (own_sampler == sampler)
        own_sampler = NULL;
}

void sampler_forget_parent(void)
{
    own_sampler = NULL;
}
