/* A point takes the time of its slowest thread, but that may be one that only sleeps until the
 * others are done. So the threads' time is worked out four times, with one more part taken off each
 * time, and the differences are the parts: the time off the CPU is how much sooner the point would
 * end if no thread were ever off the CPU, and so on. */
#include "common/points/time_parts.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/array.h"

/* With fewer samples, one more or less would move a share by over a tenth. */
enum { SAMPLES_MIN = 10 };

/* A script's short helper that was not sampled does not make the program's parts unknown. */
#define COVERED_SHARE_MIN 0.9

const char *const time_part_names[] = { "kernel", "off_cpu", "own", "unknown", "waiting" };
const char *const time_part_titles[] = { "in the kernel", "off the CPU", "own work", "unknown",
                                         "waiting" };

enum stage { ALL_TIME, ON_CPU, NOT_WAITING, OWN_WORK, STAGE_COUNT };

void time_coverage_add(struct time_coverage *coverage, const struct run_row *row)
{
    const struct kept_info *process = &row->process->info;
    const struct kept_totals *totals = &row->row.totals;
    uint64_t cpu_ns = totals->time_ns - MIN(totals->off_cpu_ns, totals->time_ns);

    coverage->is_cpu_time = row->row.kind == ROW_CODE;
    coverage->all_ns += (double)totals->time_ns;
    coverage->cpu_ns += (double)cpu_ns;
    if (process->knows_off_cpu)
        coverage->clocked_ns += (double)totals->time_ns;
    if (process->sample_period_ns == 0)
        return;
    coverage->sampled_cpu_ns += (double)cpu_ns;
    if (coverage->is_cpu_time)
        coverage->samples += row->row.calls;
    else
        coverage->samples += cpu_ns / process->sample_period_ns;
}

/* What is left of the span's time at that stage. */
static uint64_t time_left_ns(const struct span *span, enum stage stage)
{
    if (stage == ALL_TIME)
        return span->busy_ns;
    uint64_t cpu_ns = span->busy_ns - MIN(span->off_cpu_ns, span->busy_ns);
    if (stage == ON_CPU)
        return cpu_ns;

    double sampled_ns = (double)span->waiting_ns + (double)span->kernel_ns;
    double taken_ns = stage == NOT_WAITING ? (double)span->waiting_ns : sampled_ns;
    /* Samples can add up to more than the time holds. */
    if (sampled_ns > (double)cpu_ns)
        taken_ns = taken_ns / sampled_ns * (double)cpu_ns;
    return cpu_ns - MIN((uint64_t)taken_ns, cpu_ns);
}

/* With a `starter`, only of the spans that work beside it. */
static uint64_t elapsed_at(const struct span *spans, size_t count, const struct span *starter,
                           enum stage stage, struct span *scratch)
{
    size_t used = 0;

    for (const struct span *span = spans; span < spans + count; span++) {
        if (starter && (span == starter || span->cores == 0))
            continue;
        scratch[used] = *span;
        scratch[used++].busy_ns = time_left_ns(span, stage);
    }
    return spans_elapsed_ns(scratch, used);
}

static const struct span *longest_starter(const struct span *spans, size_t count)
{
    const struct span *longest = NULL;

    for (const struct span *span = spans; span < spans + count; span++) {
        if (span->starts_others && (!longest || span->busy_ns > longest->busy_ns))
            longest = span;
    }
    return longest;
}

/* One span that stands for them all. A thread that starts the others and sleeps until they end
 * lives beside them, but works before and after them. So its work adds to theirs, as far as it fits
 * into the time when they are not there. */
static struct span merge(const struct span *spans, size_t count, struct span *scratch)
{
    const struct span *starter = longest_starter(spans, count);
    struct span merged = spans[0];
    uint64_t left_ns[STAGE_COUNT], alone_ns = 0;

    if (count == 1)
        return merged;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        left_ns[stage] = elapsed_at(spans, count, NULL, stage, scratch);
        if (!starter)
            continue;
        uint64_t others_ns = elapsed_at(spans, count, starter, stage, scratch);
        if (stage == ALL_TIME)
            alone_ns = left_ns[stage] - others_ns;
        uint64_t in_turn_ns = others_ns + MIN(time_left_ns(starter, stage), alone_ns);
        left_ns[stage] = MAX(left_ns[stage], in_turn_ns);
    }
    for (size_t i = 1; i < count; i++) {
        merged.first_ns = MIN(merged.first_ns, spans[i].first_ns);
        merged.last_ns = MAX(merged.last_ns, spans[i].last_ns);
        merged.cores = MAX(merged.cores, spans[i].cores);
    }
    merged.busy_ns = left_ns[ALL_TIME];
    merged.off_cpu_ns = left_ns[ALL_TIME] - left_ns[ON_CPU];
    merged.waiting_ns = left_ns[ON_CPU] - left_ns[NOT_WAITING];
    merged.kernel_ns = left_ns[NOT_WAITING] - left_ns[OWN_WORK];
    return merged;
}

/* First the threads of each process, and then the processes. Empty when out of memory. */
static struct span merge_all(const struct span *spans, size_t count)
{
    struct span *processes = calloc(2 * count, sizeof(*processes));
    size_t process_count = 0;

    if (!processes)
        return (struct span){ 0 };
    struct span *scratch = processes + count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct run_process *process = spans[first].process;

        while (end < count && spans[end].process == process)
            end++;
        struct span *merged = &processes[process_count++];
        *merged = merge(spans + first, end - first, scratch);
        merged->starts_others = merged->starts_others && process->info.started_programs;
    }
    struct span all = merge(processes, process_count, scratch);
    free(processes);
    return all;
}

void time_parts_share_out(const struct span *spans, size_t count,
                          const struct time_coverage *coverage, double shares[TIME_PART_COUNT])
{
    bool is_clocked =
        !coverage->is_cpu_time && coverage->clocked_ns >= COVERED_SHARE_MIN * coverage->all_ns;
    bool is_sampled = coverage->samples >= SAMPLES_MIN &&
                      coverage->sampled_cpu_ns >= COVERED_SHARE_MIN * coverage->cpu_ns;

    time_parts_forget(shares);
    if (count == 0 || !(is_clocked || is_sampled))
        return;
    struct span all = merge_all(spans, count);
    if (all.busy_ns == 0)
        return;
    uint64_t rest_ns = all.busy_ns;
    uint64_t cpu_ns = time_left_ns(&all, ON_CPU), own_ns = time_left_ns(&all, OWN_WORK);
    uint64_t not_waiting_ns = time_left_ns(&all, NOT_WAITING);
    if (is_clocked) {
        shares[TIME_OFF_CPU] = (double)(all.busy_ns - cpu_ns);
        rest_ns = cpu_ns;
    }
    if (is_sampled) {
        shares[TIME_WAITING] = (double)(cpu_ns - not_waiting_ns);
        shares[TIME_KERNEL] = (double)(not_waiting_ns - own_ns);
        rest_ns -= cpu_ns - own_ns;
    }
    if (is_sampled && (is_clocked || coverage->is_cpu_time))
        shares[TIME_OWN] = (double)rest_ns;
    else
        shares[TIME_UNKNOWN] = (double)rest_ns;
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        shares[part] /= (double)all.busy_ns;
}

void time_parts_scale(double parts[TIME_PART_COUNT], double factor)
{
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        parts[part] *= factor;
}

void time_parts_forget(double parts[TIME_PART_COUNT])
{
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        parts[part] = NAN;
}

static const enum time_part not_work[] = { TIME_WAITING, TIME_OFF_CPU, TIME_KERNEL };

double time_parts_not_work(const double parts[TIME_PART_COUNT])
{
    double seconds = 0;

    for (size_t i = 0; i < ARRAY_LENGTH(not_work); i++)
        seconds += fmax(parts[not_work[i]], 0);
    return seconds;
}

enum time_part time_parts_mostly(const double parts[TIME_PART_COUNT], double seconds)
{
    enum time_part largest = not_work[0];

    if (!(time_parts_not_work(parts) > seconds / 2))
        return TIME_OWN;
    for (size_t i = 1; i < ARRAY_LENGTH(not_work); i++) {
        if (parts[not_work[i]] > fmax(parts[largest], 0))
            largest = not_work[i];
    }
    return largest;
}
