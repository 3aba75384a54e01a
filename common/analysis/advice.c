#include "common/analysis/advice.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/measurement/site.h"

/* From here on, an even split would save a fifth of the time. */
#define IMBALANCE_MIN 0.25

/* A loop that streams uses all of each line; one that skips every second element, half. */
#define STRIDED_UTILIZATION_MAX 0.55

/* With less of the time explained by bandwidth or arithmetic, something else holds a point back. */
#define EXPLAINED_SHARE_MIN 0.25

/* A compiler that may not reorder a sum vectorises its multiplies alone, which are half. */
#define SCALAR_SHARE_MIN 0.4

/* Time that is not a point's own work gets a finding from this share on. Some of it always stays.
 */
#define NOTABLE_PART_SHARE 0.2
#define LASTING_PART_SHARE 0.05

#define OBSERVED_SHARE_MIN 0.5

#define MPI_START_REMEDY                                                                           \
    "That time does not grow with the run. Profile a longer one, or begin the region after "       \
    "MPI_Init."
#define ENGINE_REMEDY                                                                              \
    "Profile with --backend dbi, which also sees its instructions, chains, strides and cache "     \
    "levels."
#define LONGER_RUN_REMEDY                                                                          \
    "Profile a run in which it takes longer. Its loops need some tens of milliseconds to be "      \
    "observed."

/* `speedup` is NaN if it cannot be predicted. */
__attribute__((format(printf, 4, 5))) static void find(struct advice *advice, enum cause cause,
                                                       double speedup, const char *format, ...)
{
    va_list arguments;

    if (advice->count == FINDINGS_MAX)
        return;
    struct finding *finding = &advice->findings[advice->count++];
    *finding =
        (struct finding){ .cause = cause, .speedup = speedup, .remedy = cause_texts[cause].remedy };
    va_start(arguments, format);
    vsnprintf(finding->evidence, sizeof(finding->evidence), format, arguments);
    va_end(arguments);
}

/* Adds a sentence to the last finding, unless there is no such function. */
static void tell_wait(struct advice *advice, const char *start, const char *function)
{
    char *evidence = advice->findings[advice->count - 1].evidence;
    size_t used = strlen(evidence);

    if (function && *function)
        snprintf(evidence + used, sizeof(advice->findings->evidence) - used, " %s %s.", start,
                 function);
}

/* How many of some threads of the run can work at once. The CPUs are only those of its busy
 * threads, so they limit nothing unless they are fewer than those. */
static double threads_with_a_cpu(const struct evidence *evidence, double threads)
{
    bool lacks_cpus = evidence->run_cpus > 0 && evidence->run_cpus < evidence->run_threads;

    return lacks_cpus ? fmin(threads, evidence->run_cpus) : threads;
}

/* Threads that wait inside a region all take the same time, so FLOPs are the better witness. Among
 * threads that take turns, one with little work leaves its CPU to the others. */
static void look_at_balance(const struct evidence *evidence, struct advice *advice)
{
    const struct balance *balance = &evidence->balance;
    double work = balance->work_imbalance, time = balance->time_imbalance;
    double gain = (1 + work) * threads_with_a_cpu(evidence, balance->threads) / balance->threads;

    if (gain >= 1 + IMBALANCE_MIN)
        find(advice, CAUSE_IMBALANCE, gain,
             "The busiest of %u threads does %.2f times the mean FLOPs; an even split would "
             "take up to %.0f%% less time.",
             balance->threads, 1 + work, 100 * (1 - 1 / gain));
    else if (time >= IMBALANCE_MIN && !evidence->takes_turns)
        find(advice, isnan(work) ? CAUSE_IMBALANCE : CAUSE_UNEVEN_SPEED, 1 + time,
             "The slowest of %u threads takes %.2f times the mean time%s.", balance->threads,
             1 + time, isnan(work) ? "" : ", though their FLOPs are about even");
}

/* Whether it moves lines that it mostly does not use, and moving them outlasts its arithmetic. */
static bool is_strided(const struct evidence *evidence)
{
    const struct verdict *verdict = evidence->verdict;

    return evidence->line_utilization > 0 && evidence->line_utilization < STRIDED_UTILIZATION_MAX &&
           (!verdict || verdict->memory_share / evidence->line_utilization >=
                            fmax(verdict->compute_share, verdict->narrow_share));
}

/* Bytes of an unknown level may take longer than they seem to, unless arithmetic fills the time. */
static bool compute_limits(const struct verdict *verdict)
{
    return verdict->compute_share > fmax(verdict->memory_share, fmin(verdict->unplaced_share, 0.5));
}

/* Without residency the memory's share is only a bound, so the width must explain the time. */
static bool width_limits(const struct verdict *verdict)
{
    if (verdict->narrow_share == 0)
        return false;
    if (compute_limits(verdict))
        return true;
    return verdict->narrow_share > (verdict->has_residency ? verdict->memory_share : 0.5);
}

static void look_at_memory(const struct evidence *evidence, struct advice *advice)
{
    const struct verdict *verdict = evidence->verdict;
    const struct verdict_input *point = evidence->point;
    bool is_open = verdict->unplaced_share >= verdict->memory_share;
    enum roof_level index = is_open ? verdict_last_level(point) : verdict->level;
    const char *level = roof_level_names[index];
    double served = 100 * point->level_bytes[index] / point->bytes;

    if (!verdict->has_residency)
        find(advice, CAUSE_UNEXPLAINED, NAN,
             "At %.3g FLOP/byte it lies under the slope of %s, and reaches %.0f%% of that. "
             "Arithmetic "
             "is ruled out (%.0f%% of its time), but which level serves its bytes is not known.",
             point->flops / point->bytes, verdict->memory_name, 100 * verdict->memory_share,
             100 * verdict->compute_share);
    else if (is_open)
        find(advice, CAUSE_OUTER_MEMORY, NAN,
             "%.0f%% of its bytes come from %s or beyond, which these counters cannot tell apart.",
             served, level);
    else
        find(advice, (enum cause)verdict->level, NAN,
             "%s serves %.0f%% of its bytes, which at that roof takes %.0f%% of its time.", level,
             served, 100 * verdict->memory_share);
}

static void look_at_compute(const struct evidence *evidence, struct advice *advice)
{
    const struct verdict_input *point = evidence->point;
    char fused[48] = "";

    /* A mix that is not known has no width either. */
    if (point->mix[MIX_SCALAR] + point->mix[MIX_128] + point->mix[MIX_256] + point->mix[MIX_512] >
            0 &&
        point->mix[MIX_FMA] >= 0)
        snprintf(fused, sizeof(fused), ", and %.0f%% of its FLOPs are FMAs",
                 100 * point->mix[MIX_FMA]);
    find(advice, CAUSE_COMPUTE, NAN, "It reaches %.0f%% of the arithmetic peak%s.",
         100 * evidence->verdict->compute_share, fused);
}

static void find_width(const struct verdict *verdict, double speedup, struct advice *advice)
{
    find(advice, verdict->width == MIX_SCALAR ? CAUSE_SCALAR : CAUSE_NARROW_VECTORS, speedup, "%s.",
         verdict->remark);
}

/* Where the roof does not explain the time, the width may, though it cannot be shown. */
static void suspect_width(const struct evidence *evidence, struct advice *advice)
{
    if (*evidence->verdict->remark)
        find_width(evidence->verdict, NAN, advice);
    else if (evidence->point->mix[MIX_SCALAR] >= SCALAR_SHARE_MIN &&
             evidence->point->mix[MIX_SCALAR] <= 0.5)
        find(advice, CAUSE_SCALAR, NAN,
             "%.0f%% of FLOPs are scalar, as in a sum that keeps its order.",
             100 * evidence->point->mix[MIX_SCALAR]);
}

static void look_at_roof(const struct evidence *evidence, struct advice *advice)
{
    const struct verdict *verdict = evidence->verdict;
    bool is_compute = compute_limits(verdict);
    double explained =
        fmax(fmax(verdict->compute_share, verdict->memory_share), verdict->unplaced_share);
    bool is_far = explained < EXPLAINED_SHARE_MIN && advice->count == 0;

    if (width_limits(verdict)) {
        find_width(verdict, fmax(verdict->headroom, 1), advice);
        return;
    }
    if (is_far)
        find(advice, CAUSE_UNEXPLAINED, NAN,
             "Bandwidth and arithmetic are ruled out: its bytes and FLOPs explain at most %.0f%% "
             "of its time.",
             100 * explained);
    if (is_compute)
        look_at_compute(evidence, advice);
    else if (verdict->has_residency || (!is_far && verdict->headroom >= LOW_ROOF_HEADROOM_MAX))
        look_at_memory(evidence, advice);
    if (is_far || !(is_compute || verdict->has_residency))
        suspect_width(evidence, advice);
}

/* The kernel also empties the caches and the TLB, so of the own time that no resource needs, some
 * goes with it. */
static double speedup_without(const struct evidence *evidence, enum time_part part)
{
    const struct verdict_input *point = evidence->point;
    double saved_s = fmin(point->time_parts[part], point->runtime_s) * (1 - LASTING_PART_SHARE);

    if (part == TIME_KERNEL && evidence->loops && evidence->loops->count)
        saved_s += fmin(fmax(point->runtime_s - time_parts_not_work(point->time_parts), 0) *
                            (1 - sqrt(evidence->loops->needed_share)),
                        saved_s / 4);
    return point->runtime_s / (point->runtime_s - saved_s);
}

static void look_at_waiting(const struct evidence *evidence, double share, double speedup,
                            struct advice *advice)
{
    if (evidence->main_wait && strcmp(evidence->main_wait, MPI_START_FUNCTION_NAME) == 0) {
        find(advice, CAUSE_WAITING, NAN,
             "It waits for %.0f%% of its time, mostly in MPI_Init and MPI_Finalize.", 100 * share);
        advice->findings[advice->count - 1].remedy = MPI_START_REMEDY;
        return;
    }
    find(advice, CAUSE_WAITING, speedup,
         "It spends %.0f%% of its time in MPI and OpenMP libraries or in spin loops.", 100 * share);
    if (!evidence->is_function)
        tell_wait(advice, "Most of that is in", evidence->main_wait);
}

static void look_at_time(const struct evidence *evidence, enum time_part part,
                         struct advice *advice)
{
    double share = evidence->point->time_parts[part] / evidence->point->runtime_s;
    double speedup = speedup_without(evidence, part);

    if (part == TIME_WAITING)
        look_at_waiting(evidence, share, speedup, advice);
    else if (part == TIME_OFF_CPU)
        find(advice, CAUSE_OFF_CPU, speedup,
             "It is asleep, blocked or preempted for %.0f%% of its time.", 100 * share);
    else
        find(advice, CAUSE_KERNEL, speedup,
             "It spends %.0f%% of its time in system calls and page faults.", 100 * share);
}

/* Only its own work gets faster. */
static void inherit_from_loops(const struct evidence *evidence, struct advice *advice)
{
    const struct verdict_input *point = evidence->point;
    double own_share = fmax(1 - time_parts_not_work(point->time_parts) / point->runtime_s, 0);

    for (size_t i = 0; i < evidence->loops->count && advice->count < FINDINGS_MAX; i++) {
        struct finding *finding = &advice->findings[advice->count++];

        *finding = evidence->loops->findings[i];
        finding->speedup = 1 / (1 - own_share + own_share / finding->speedup);
    }
}

/* For a point whose loops are not known. */
static void look_at_totals(const struct evidence *evidence, struct advice *advice)
{
    size_t first = advice->count;

    if (is_strided(evidence))
        find(advice, CAUSE_STRIDED, NAN,
             "Its loads and stores come to only %.0f%% of the cache lines that it brings into L1.",
             100 * evidence->line_utilization);
    else if (evidence->verdict)
        look_at_roof(evidence, advice);
    for (size_t i = first; i < advice->count; i++) {
        if (advice->findings[i].cause == CAUSE_UNEXPLAINED)
            advice->findings[i].remedy =
                evidence->is_counted_by_engine ? LONGER_RUN_REMEDY : ENGINE_REMEDY;
    }
}

static void put_last_first(struct advice *advice, size_t first)
{
    const struct finding last = advice->findings[advice->count - 1];

    memmove(advice->findings + first + 1, advice->findings + first,
            (advice->count - 1 - first) * sizeof(last));
    advice->findings[first] = last;
}

/* It comes first unless the code itself has more to give. */
static void look_at_idle_threads(const struct evidence *evidence, struct advice *advice)
{
    double gain = threads_with_a_cpu(evidence, evidence->run_threads);
    size_t count = advice->count;

    /* One row can stand for a whole command, and so for many threads. */
    if (evidence->balance.threads != 1 || evidence->own_threads > 1 ||
        !(evidence->run_threads > 1) || gain <= 1)
        return;
    find(advice, CAUSE_SERIAL, gain, "It keeps 1 of the run's %.0f threads busy.",
         evidence->run_threads);
    const struct finding *main = advice->findings;
    if (advice->count == count || !*main->loop || !(main->is_at_limit || main->speedup <= gain))
        return;
    put_last_first(advice, 0);
}

/* Counts alone show only a busy divider for sure. */
static bool loops_can_tell(const struct loop_advice *loops)
{
    return loops && loops->count &&
           (loops->observed_share >= OBSERVED_SHARE_MIN || loops->findings->cause == CAUSE_DIVIDE);
}

/* `first` is where the findings on its code begin. */
static void look_at_kernel_share(const struct evidence *evidence, size_t first,
                                 struct advice *advice)
{
    const struct verdict_input *point = evidence->point;

    if (!(point->time_parts[TIME_KERNEL] > NOTABLE_PART_SHARE * point->runtime_s) ||
        advice->count == FINDINGS_MAX)
        return;
    look_at_time(evidence, TIME_KERNEL, advice);
    if (!(advice->findings[first].speedup > advice->findings[advice->count - 1].speedup))
        put_last_first(advice, first);
}

static void look_at_code(const struct evidence *evidence, struct advice *advice)
{
    size_t first = advice->count;

    advice->is_from_loops = loops_can_tell(evidence->loops);
    if (advice->is_from_loops)
        inherit_from_loops(evidence, advice);
    else if (!evidence->is_the_rest)
        look_at_totals(evidence, advice);
    look_at_kernel_share(evidence, first, advice);
    if (evidence->verdict && evidence->verdict->headroom < LOW_ROOF_HEADROOM_MAX)
        find(advice, CAUSE_LOW_ROOF, NAN, "It runs %.2f times as fast as the roof should allow.",
             1 / evidence->verdict->headroom);
    look_at_idle_threads(evidence, advice);
}

/* Threads wait for others, or sleep, on time that the run needs anyway. */
static double saving_of(const struct finding *finding, double seconds)
{
    if (finding->cause == CAUSE_WAITING || finding->cause == CAUSE_OFF_CPU)
        return NAN;
    return seconds - seconds / finding->speedup;
}

void advice_give(const struct evidence *evidence, struct advice *advice)
{
    const struct verdict_input *point = evidence->point;
    enum time_part mostly = verdict_mostly(point);

    advice->count = 0;
    advice->is_from_loops = false;
    if (mostly != TIME_OWN)
        look_at_time(evidence, mostly, advice);
    if (evidence->takes_turns)
        find(advice, CAUSE_OVERSUBSCRIBED, point->threads / point->usable.cpus,
             "%u busy thread%s could use only %.3g CPU%s.", point->threads,
             point->threads == 1 ? "" : "s", point->usable.cpus,
             point->usable.cpus == 1 ? "" : "s");
    size_t before_balance = advice->count;
    look_at_balance(evidence, advice);
    if (advice->count > before_balance)
        tell_wait(advice, "The others wait in", evidence->runs_main_wait);
    /* Advice on its code would lead away from where the time goes. */
    if (mostly == TIME_OWN)
        look_at_code(evidence, advice);
    advice->gain_s = NAN;
    for (struct finding *finding = advice->findings; finding < advice->findings + advice->count;
         finding++) {
        finding->saving_s = saving_of(finding, point->runtime_s);
        advice->gain_s = fmax(advice->gain_s, finding->saving_s);
    }
}
