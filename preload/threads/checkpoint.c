#include "preload/threads/checkpoint.h"

#include <errno.h>

#include "common/base/clock.h"
#include "preload/base/seccomp.h"
#include "preload/base/settings.h"
#include "preload/code/sites.h"
#include "preload/threads/identity.h"
#include "preload/threads/whole_row.h"

/* Reading the CPU clock is a system call, so a boundary does it only after a while. Whatever takes
 * a thread off the CPU for longer is so charged to the right region. One that has been off it is
 * watched more closely, for the sake of short sleeps. */
enum { BOUNDARY_SPACING_NS = 500000, SLEEPER_SPACING_NS = 10000, SHORTEST_SLEEP_NS = 5000 };
enum { FREQUENT_CHECKPOINTS_AFTER_SLEEP = 16 };

enum { CLOCK_JITTER_NS = 1000 }; /* between the reads of two clocks */

/* Threads are often pinned after they have started. */
#define AFFINITY_SPACING_NS (2 * NS_PER_MS)

static _Atomic uint64_t cpu_of_all_ns;

uint64_t checkpoints_cpu_ns(void)
{
    return cpu_of_all_ns;
}

void checkpoints_forget_parent(void)
{
    cpu_of_all_ns = 0;
}

/* A look from another thread can have taken time for uncounted that was not. */
static void add_gap(uint64_t *own_ns, uint64_t *source_ns, uint64_t new_source_ns, uint64_t kept_ns,
                    uint64_t elapsed_ns)
{
    if (new_source_ns < *source_ns)
        *own_ns -= MIN(*own_ns, *source_ns - new_source_ns);
    else if (new_source_ns - *source_ns >= elapsed_ns)
        *own_ns += kept_ns;
    else
        *own_ns +=
            (uint64_t)((unsigned __int128)(new_source_ns - *source_ns) * kept_ns / elapsed_ns);
    *source_ns = new_source_ns;
}

void thread_times_add_gaps(struct thread_times *times, const struct source_reading *source,
                           uint64_t since_last_ns)
{
    uint64_t elapsed_ns = MAX(source->time_ns, times->source_time_ns + 1) - times->source_time_ns;

    times->parts_version++;
    add_gap(&times->uncounted_ns, &times->source_uncounted_ns, source->uncounted_ns, since_last_ns,
            elapsed_ns);
    add_gap(&times->scaled_ns, &times->source_scaled_ns, source->scaled_ns, since_last_ns,
            elapsed_ns);
}

static site_id site_of(struct thread *thread, uintptr_t pc)
{
    struct site_range range;

    if (thread->counting->site_at)
        return thread->counting->site_at(thread->counters, pc);
    if (!pc || sites_find_sampled(pc, &range) != 0)
        return NO_SITE;
    return rows_site_id(&thread->rows, &range.site, range.is_waiting);
}

static void charge_time(struct thread *thread, site_id site, struct sampled_time time)
{
    rows_add_time(&thread->rows, site, time);
    if (thread->rows.sites[site].is_waiting)
        thread->times.waiting_ns += time.duration_ns;
    else if (time.in_kernel)
        thread->times.kernel_ns += time.duration_ns;
}

/* The excused time must be at least that long past the last reading, or it would come off the next
 * region's. */
static bool is_excused(struct thread *thread, site_id site, const struct cpu_sample *sample)
{
    struct thread_times *times = &thread->times;

    if (!thread->rows.sites[site].is_waiting || !thread->counting->excuses_wait ||
        times->checkpoint_end_ns + times->excused_ns + sample->duration_ns > sample->at_ns ||
        !thread->counting->excuses_wait(thread->counters, sample->at_ns, sample->duration_ns))
        return false;
    times->excused_ns += sample->duration_ns;
    return true;
}

/* Returns what is left of the time since the last reading. */
static uint64_t leave_out_excused(struct thread_times *times, uint64_t since_last_ns)
{
    uint64_t excused_ns = MIN(times->excused_ns, since_last_ns);

    times->excused_ns = 0;
    times->stalled_ns += excused_ns;
    times->last_time_ns -= excused_ns;
    return since_last_ns - excused_ns;
}

static bool is_in_slice(uint64_t at_ns)
{
    return !settings.has_slice ||
           (at_ns >= settings.slice_start_ns && at_ns < settings.slice_end_ns);
}

/* Those from `own_work_ns` on are of the runtime. So are those that have a place but no site. */
static void take_samples(struct thread *thread, uint64_t own_work_ns)
{
    struct thread_times *times = &thread->times;
    bool is_charged =
        (thread->rows.path || thread->rows.charges_empty_path) && times->waiting == NOT_WAITING;

    for (struct cpu_sample sample; sampler_take(&thread->sampler, &sample) == 0;) {
        if (!is_charged || sample.at_ns >= own_work_ns || !is_in_slice(sample.at_ns) ||
            (sample.at_ns >= times->checkpoint_start_ns && sample.at_ns < times->checkpoint_end_ns))
            continue;
        uint64_t samples = MAX(sample.duration_ns / thread->sampler.period_ns, 1);

        times->last_sampled = site_of(thread, sample.pc);
        if (is_excused(thread, times->last_sampled, &sample))
            continue;
        if (times->last_sampled != NO_SITE || !sample.pc)
            charge_time(thread, times->last_sampled,
                        (struct sampled_time){ sample.at_ns, sample.duration_ns, samples,
                                               sample.in_kernel });
    }
}

void checkpoint_take_samples(struct thread *thread)
{
    thread->times.parts_version++;
    take_samples(thread, UINT64_MAX);
}

static void charge_waiting(struct thread *thread, uint64_t now_ns, uint64_t duration_ns)
{
    site_id site =
        rows_site_id(&thread->rows, &(struct site){ .function = MPI_START_SITE_FUNCTION }, true);
    uint64_t period_ns = thread->sampler.period_ns, before_ns = thread->times.waiting_ns;
    uint64_t samples =
        period_ns ? (before_ns + duration_ns) / period_ns - before_ns / period_ns : 0;

    charge_time(thread, site, (struct sampled_time){ now_ns, duration_ns, samples, false });
}

/* Sets how long the thread has been off the CPU since the last call. Returns 0, or -ESRCH if it
 * has gone. */
static int read_cpu_clock(struct thread *thread, uint64_t *off_cpu_ns)
{
    struct thread_times *times = &thread->times;

    *off_cpu_ns = 0;
    if (process_is_sandboxed)
        return 0;
    uint64_t now_ns = monotonic_ns(), cpu_ns = clock_ns(thread->cpu_clock);
    if (cpu_ns == 0 || cpu_ns < times->cpu_ns)
        return -ESRCH;
    cpu_of_all_ns += cpu_ns - times->cpu_ns;
    times->cpu_ns = cpu_ns;
    if (now_ns > cpu_ns + times->not_running_ns + CLOCK_JITTER_NS) {
        *off_cpu_ns = now_ns - cpu_ns - times->not_running_ns;
        times->not_running_ns = now_ns - cpu_ns;
    }
    return 0;
}

static void write_latest(struct thread *thread, uint64_t now_ns, const struct reading *reading)
{
    struct ledger_thread *entry = thread->entry;
    struct affinity affinity = entry->info.affinity;

    if (now_ns >= thread->times.next_affinity_ns && !process_is_sandboxed) {
        identity_read_affinity(thread->id, &affinity);
        thread->times.next_affinity_ns = now_ns + AFFINITY_SPACING_NS;
    }
    ledger_entry_begin_change(&entry->entry);
    entry->info.affinity = affinity;
    entry->latest = *reading;
    entry->latest_ns = now_ns;
    entry->has_timer = thread->sampler.has_timer;
    ledger_entry_end_change(&entry->entry);
}

static struct reading full_reading(const struct thread *thread, const struct source_reading *source)
{
    struct reading reading;

    thread_times_fill(&thread->times, source, &reading);
    memcpy(reading.events, source->events, sizeof(reading.events));
    return reading;
}

static void update_thread(struct thread *thread, uint64_t now_ns, uint64_t since_last_ns,
                          const struct source_reading *source)
{
    struct thread_times *times = &thread->times;
    uint64_t off_cpu_ns;
    bool is_alive = read_cpu_clock(thread, &off_cpu_ns) == 0;

    times->parts_version++;
    take_samples(thread, now_ns);
    since_last_ns = leave_out_excused(times, since_last_ns);
    if (times->waiting != NOT_WAITING)
        charge_waiting(thread, now_ns, since_last_ns);
    else
        times->off_cpu_ns += MIN(off_cpu_ns, since_last_ns);
    if (off_cpu_ns >= SHORTEST_SLEEP_NS)
        times->frequent_checkpoints = FREQUENT_CHECKPOINTS_AFTER_SLEEP;
    else if (times->frequent_checkpoints > 0)
        times->frequent_checkpoints--;
    times->next_checkpoint_ns =
        now_ns + (times->frequent_checkpoints > 0 ? SLEEPER_SPACING_NS : BOUNDARY_SPACING_NS);
    if (times->waiting != NOT_WAITING)
        times->next_checkpoint_ns = 0;
    struct reading reading = full_reading(thread, source);
    if (is_alive)
        write_latest(thread, now_ns, &reading);
    if (thread->whole.row)
        whole_row_update(thread, now_ns, &reading, is_alive);
    thread->rows.has_new_rows = false;
}

uint64_t thread_discount_stall(struct thread *thread, uint64_t duration_ns)
{
    struct thread_times *times = &thread->times;

    if (process_is_sandboxed)
        return 0;
    uint64_t not_running_ns = monotonic_ns() - clock_ns(thread->cpu_clock);
    uint64_t seen_ns = MAX(times->not_running_ns, times->not_running_at_stall_ns);
    if (not_running_ns <= seen_ns)
        return 0;
    uint64_t off_cpu_ns = MIN(not_running_ns - seen_ns, duration_ns);
    times->not_running_ns += off_cpu_ns;
    times->stalled_off_cpu_ns += off_cpu_ns;
    times->not_running_at_stall_ns = not_running_ns;
    return off_cpu_ns;
}

uint64_t thread_stall_since(struct thread *thread, uint64_t since_ns)
{
    uint64_t now_ns = monotonic_ns();

    if (now_ns - since_ns >= LONG_STALL_NS) {
        thread_discount_stall(thread, now_ns - since_ns);
        now_ns = monotonic_ns();
    }
    thread->times.stalled_ns += now_ns - since_ns;
    return now_ns;
}

void thread_leave_out_own_work(struct thread *thread, uint64_t since_ns)
{
    if (thread->counting->discard)
        thread->counting->discard(thread->counters);
    thread->times.checkpoint_start_ns = since_ns;
    thread->times.checkpoint_end_ns = thread_stall_since(thread, since_ns);
}

void checkpoint_at_boundary(struct thread *thread, uint64_t now_ns, uint64_t since_last_ns,
                            const struct source_reading *source)
{
    update_thread(thread, now_ns, since_last_ns, source);
    thread_leave_out_own_work(thread, now_ns);
}

void checkpoint_read_other(struct thread *thread, uint64_t now_ns, struct source_reading *source)
{
    thread->counting->peek(thread->counters, now_ns, source);
    update_thread(thread, now_ns, thread_times_advance(&thread->times, 0, source), source);
}

/* The time since its last sample would be lost with each of many short threads. */
static void charge_last_moments(struct thread *thread, uint64_t now_ns)
{
    take_samples(thread, now_ns);
    if (thread->times.last_sampled != NO_SITE && is_in_slice(now_ns))
        charge_time(
            thread, thread->times.last_sampled,
            (struct sampled_time){ .end_ns = now_ns,
                                   .duration_ns = sampler_time_since_sample(&thread->sampler) });
}

void checkpoint_make(struct thread *thread, enum checkpoint_caller caller)
{
    uint64_t now_ns = monotonic_ns();
    struct source_reading source;

    if (caller == AT_ITS_END)
        thread->counting->read(thread->counters, now_ns, &source);
    else
        thread->counting->peek(thread->counters, now_ns, &source);
    uint64_t since_last_ns = thread_times_advance(&thread->times, 0, &source);
    if (caller == AT_ITS_END && thread->whole.row)
        charge_last_moments(thread, now_ns);
    update_thread(thread, now_ns, since_last_ns, &source);
    if (caller != BY_OTHER_THREAD)
        thread_leave_out_own_work(thread, now_ns);
}

void checkpoint_first(struct thread *thread, struct reading *reading)
{
    struct thread_times *times = &thread->times;
    struct source_reading source;
    uint64_t off_cpu_ns;

    *times = (struct thread_times){ 0 };
    read_cpu_clock(thread, &off_cpu_ns);
    times->checkpoint_end_ns = monotonic_ns();
    thread->counting->read(thread->counters, times->checkpoint_end_ns, &source);
    times->last_time_ns = times->source_time_ns = source.time_ns;
    times->source_uncounted_ns = source.uncounted_ns;
    times->source_scaled_ns = source.scaled_ns;
    *reading = full_reading(thread, &source);
    write_latest(thread, times->checkpoint_end_ns, reading);
}
