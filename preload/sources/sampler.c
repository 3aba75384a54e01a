#include "preload/sources/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/ledger/ledger.h"
#include "preload/base/kernel.h"
#include "preload/base/memory.h"
#include "preload/base/timer_signal.h"

enum {
    RING_PERIOD_NS = 1009000,  /* no round number, which a periodic program could keep step with */
    RING_BYTES_MIN = 16 << 10, /* half a second of samples */
    QUICK_PERIOD_NS = 3000000,
    ALWAYS_DUE_NS = 1000, /* the kernel looks at CPU timers once a tick */
};

/* The kernel's numbers for a thread's clocks. The first two advance a tick at a time. */
enum cpu_clock_kind { USER_AND_KERNEL_TIME = 4, USER_TIME = 5, EXACT_TIME = 6 };

/* Thread 0 is the caller. */
static clockid_t clock_of(pid_t thread_id, enum cpu_clock_kind kind)
{
    return (clockid_t)(~(unsigned)thread_id << 3 | kind);
}

clockid_t thread_cpu_clock(pid_t thread_id)
{
    return clock_of(thread_id, EXACT_TIME);
}

static long open_clock(bool with_kernel)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = RING_PERIOD_NS,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
        .sample_regs_user = UINT64_C(1) << ARCH_PERF_PC_REGISTER,
        .exclude_kernel = !with_kernel,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };

    return KERNEL_CALL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t ring_mapping_size(void)
{
    size_t page_size = (size_t)getpagesize();

    return page_size + MAX(page_size, RING_BYTES_MIN);
}

/* The mapping keeps the event alive, so no descriptor is left among the program's. */
static void open_ring(struct sampler *sampler)
{
    long fd = open_clock(true);

    sampler->ring_sees_kernel = fd >= 0;
    if (fd == -EACCES)
        fd = open_clock(false);
    if (fd < 0)
        return;
    sampler->ring =
        memory_map(NULL, ring_mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd);
    kernel_close((int)fd);
    if (sampler->ring)
        memory_keep_from_children(sampler->ring, ring_mapping_size());
    else
        sampler->ring_sees_kernel = false;
}

static void set_timer(struct sampler *sampler, uint64_t period_ns)
{
    const struct timespec period = { .tv_nsec = (long)period_ns };

    KERNEL_CALL(SYS_timer_settime, sampler->timer, 0, (&(struct itimerspec){ period, period }),
                NULL);
    sampler->timer_is_always_due = period_ns == ALWAYS_DUE_NS;
    sampler->is_quick = period_ns <= QUICK_PERIOD_NS;
}

void sampler_hurry(struct sampler *sampler)
{
    if (sampler->has_timer && !sampler->timer_is_always_due)
        set_timer(sampler, ALWAYS_DUE_NS);
}

/* Since Linux 5.17, on the usual CPUs, a CPU timer's signal waits for the end of the system call.
 * Before that it can cut a sleep short, so it should be rare. */
static bool timers_wait_for_system_calls(void)
{
    struct utsname system;
    char *rest;

    if (uname(&system) != 0)
        return false;
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest == '.' && strtol(rest + 1, NULL, 10) >= 17);
}

void sampler_quicken(struct sampler *sampler)
{
    if (sampler->has_timer && !sampler->timer_is_always_due && timers_wait_for_system_calls())
        set_timer(sampler, QUICK_PERIOD_NS);
}

static struct cpu_clock_times read_cpu_clocks(void)
{
    return (struct cpu_clock_times){ .user_ns = clock_ns(clock_of(0, USER_TIME)),
                                     .all_ns = clock_ns(clock_of(0, USER_AND_KERNEL_TIME)),
                                     .exact_ns = clock_ns(clock_of(0, EXACT_TIME)) };
}

void sampler_start(struct sampler *sampler)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL };
    struct timespec kernel_tick = { 0 };

    sampler->tail = sampler->head;
    sampler->period_ns = 0;
    event._sigev_un._tid = (pid_t)KERNEL_CALL(SYS_gettid);
    if (KERNEL_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) != 0)
        return;
    sampler->has_timer = true;
    if (ARCH_CAN_SAMPLE) {
        open_ring(sampler);
        clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
        sampler->period_ns = sampler->ring ? RING_PERIOD_NS : (uint64_t)kernel_tick.tv_nsec;
    }
    sampler->started_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool timer_takes_samples = sampler->period_ns && !sampler->ring_sees_kernel;
    if (timer_takes_samples)
        sampler->cpu_times = read_cpu_clocks();
    if (timer_takes_samples && (!sampler->ring || timers_wait_for_system_calls()))
        set_timer(sampler, ALWAYS_DUE_NS);
    else
        set_timer(sampler, LEDGER_CHECKPOINT_PERIOD_NS);
}

static void add_sample(struct sampler *sampler, struct cpu_sample sample)
{
    if (sample.duration_ns == 0 || sampler->head - sampler->tail == SAMPLE_CAPACITY)
        return;
    sampler->samples[sampler->head % SAMPLE_CAPACITY] = sample;
    sampler->head++;
}

/* A thread that shares its CPU can miss many of the kernel's ticks. So those only divide the time
 * that the exact clock has gained. */
void sampler_note_signal(struct sampler *sampler, uintptr_t pc)
{
    if (!sampler->has_timer || !sampler->period_ns || sampler->ring_sees_kernel)
        return;
    const struct cpu_clock_times before = sampler->cpu_times, now = read_cpu_clocks();
    if (now.all_ns <= before.all_ns)
        return;
    sampler->cpu_times = now;
    uint64_t exact_ns = now.exact_ns - before.exact_ns, all_ns = now.all_ns - before.all_ns;
    uint64_t user_ns = (uint64_t)((unsigned __int128)exact_ns *
                                  MIN(now.user_ns - before.user_ns, all_ns) / all_ns);
    uint64_t at_ns = monotonic_ns();
    uintptr_t place = sampler->timer_is_always_due ? pc : 0;

    if (!sampler->ring)
        add_sample(sampler, (struct cpu_sample){ at_ns, user_ns, place, false });
    add_sample(sampler, (struct cpu_sample){ at_ns, exact_ns - user_ns, place, true });
}

/* Records are made of whole words, so no word wraps around. */
static uint64_t ring_word(const struct perf_event_mmap_page *ring, uint64_t position)
{
    return *(const uint64_t *)((const char *)ring + ring->data_offset + position % ring->data_size);
}

static int take_from_ring(struct perf_event_mmap_page *ring, struct cpu_sample *sample)
{
    enum { TIME = 8, USER_PC = 24, SAMPLE_SIZE = 32 }; /* offsets in a sample */

    while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        uint64_t at = ring->data_tail;
        union {
            uint64_t word;
            struct perf_event_header fields;
        } header = { ring_word(ring, at) };

        *sample = (struct cpu_sample){
            .at_ns = ring_word(ring, at + TIME),
            .duration_ns = RING_PERIOD_NS,
            .pc = ring_word(ring, at + USER_PC),
            .in_kernel =
                (header.fields.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        };
        __atomic_store_n(&ring->data_tail, at + header.fields.size, __ATOMIC_RELEASE);
        if (header.fields.type == PERF_RECORD_SAMPLE && header.fields.size == SAMPLE_SIZE)
            return 0;
    }
    return -EAGAIN;
}

int sampler_take(struct sampler *sampler, struct cpu_sample *sample)
{
    if (sampler->ring && take_from_ring(sampler->ring, sample) == 0)
        return 0;
    if (sampler->tail == sampler->head)
        return -EAGAIN;
    *sample = sampler->samples[sampler->tail % SAMPLE_CAPACITY];
    sampler->tail++;
    return 0;
}

/* The kernel's tick is not in step with a thread's start, so the timer needs no such correction. */
uint64_t sampler_time_since_sample(const struct sampler *sampler)
{
    return sampler->ring
               ? (clock_ns(CLOCK_THREAD_CPUTIME_ID) - sampler->started_cpu_ns) % RING_PERIOD_NS
               : 0;
}

void sampler_stop(struct sampler *sampler)
{
    if (sampler->has_timer)
        KERNEL_CALL(SYS_timer_delete, sampler->timer);
    sampler->has_timer = false;
    if (sampler->ring)
        memory_release(sampler->ring, ring_mapping_size());
    sampler->ring = NULL;
}
