#include "common/analysis/advice.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* From here on, an even split would save a fifth of the time. */
#define IMBALANCE_MIN 0.25

/* A loop that streams uses all of each line; one that skips every second element, half. */
#define STRIDED_UTILIZATION_MAX 0.55

/* With less of the time explained by bandwidth or arithmetic, something else holds a point back. */
#define EXPLAINED_SHARE_MIN 0.25

/* A compiler that may not reorder a sum vectorises its multiplies alone, which are half. */
#define SCALAR_SHARE_MIN 0.4

const struct cause_texts cause_texts[] = {
    [CAUSE_L1] = { "l1", "L1 bandwidth",
                   "Keep values in registers: unroll and jam outer loops, fuse loops that read the "
                   "same data, and mark pointers restrict." },
    [CAUSE_L2] = { "l2", "L2 bandwidth",
                   "Block the loops so that the data they reuse fits in L1, and fuse loops over "
                   "the same arrays." },
    [CAUSE_L3] = { "l3", "L3 bandwidth",
                   "Block the loops so that the data they reuse fits in L2, fuse loops over the "
                   "same arrays, or use smaller types." },
    [CAUSE_L4] = { "l4", "L4 bandwidth",
                   "Block the loops so that the data they reuse fits in L3, or use smaller "
                   "types." },
    [CAUSE_DRAM] = { "dram", "DRAM bandwidth",
                     "Move fewer bytes: fuse passes over the same arrays, block for the caches, "
                     "or use smaller types. Faster arithmetic will not help." },
    [CAUSE_OUTER_MEMORY] = { "l3plus", "L3 or DRAM bandwidth",
                             "Move fewer bytes: fuse passes over the same arrays, block for L2, or "
                             "use smaller types." },
    [CAUSE_LOW_INTENSITY] = { "low_intensity", "low intensity",
                              "Do more with each byte that is loaded. To learn whether a level "
                              "limits it, and which, "
                              "profile with --metrics cache-residency --merge-runs." },
    [CAUSE_COMPUTE] = { "compute", "compute",
                        "Do fewer FLOPs, or use a lower precision. If few are FMAs, let the "
                        "compiler fuse them (-ffp-contract=fast)." },
    [CAUSE_SCALAR] = { "scalar", "scalar code",
                       "Vectorise it: build with -O3 -march=native, ask the compiler what stops "
                       "it (-fopt-info-vec-missed), and give sums '#pragma omp simd reduction'." },
    [CAUSE_NARROW_VECTORS] = { "narrow_vectors", "narrow vectors",
                               "Build for this CPU's widest vectors: -march=native, and for "
                               "AVX-512 -mprefer-vector-width=512." },
    [CAUSE_STRIDED] = { "strided", "strided access",
                        "Make the innermost loop walk memory in order: swap the loops, transpose "
                        "the data, or turn an array of structures into a structure of arrays." },
    [CAUSE_IMBALANCE] = { "imbalance", "imbalance",
                          "Share the work evenly: use schedule(dynamic) or smaller chunks, or "
                          "split the domain by cost." },
    [CAUSE_UNEVEN_SPEED] = { "uneven_speed", "uneven speed",
                             "Pin the threads (OMP_PROC_BIND=true), let each touch its own data "
                             "first, and look for waiting or for other load on the cores." },
    [CAUSE_SERIAL] = { "serial", "serial code",
                       "Run it in parallel, or overlap it with other work." },
    [CAUSE_LATENCY] = { "latency", "latency",
                        "Look for chains of dependent operations, divisions, unpredictable "
                        "branches, indirect accesses, page faults and waiting." },
    [CAUSE_LOW_ROOF] = { "low_roof", "roof too low",
                         "Run 'carm benchmark' again on an idle machine, with this many "
                         "--threads." },
    [CAUSE_WAITING] = { "waiting", "waiting",
                        "Share the work evenly, and synchronise less often. If this is MPI_Init, "
                        "begin the region after it, or profile a longer run." },
    [CAUSE_OFF_CPU] = { "off_cpu", "off the CPU",
                        "Look for sleeps, input and output, and locks, and check that there are no "
                        "more busy threads than free cores." },
    [CAUSE_KERNEL] = { "kernel", "in the kernel",
                       "Make fewer and larger system calls, and reuse memory, since the first "
                       "touch of each new page is a fault." },
    [CAUSE_OVERSUBSCRIBED] = { "oversubscribed", "too few CPUs",
                               "Give it more CPUs, or start fewer threads. Check the binding "
                               "(taskset, mpirun --bind-to, OMP_PLACES) and the job's or "
                               "container's CPU limit." },
};

__attribute__((format(printf, 3, 4))) static void find(struct advice *advice, enum cause cause,
                                                       const char *format, ...)
{
    va_list arguments;

    if (advice->count == FINDINGS_MAX)
        return;
    struct finding *finding = &advice->findings[advice->count++];
    finding->cause = cause;
    va_start(arguments, format);
    vsnprintf(finding->evidence, sizeof(finding->evidence), format, arguments);
    va_end(arguments);
}

/* Threads that wait inside a region all take the same time, so FLOPs are the better witness. */
static void look_at_balance(const struct balance *balance, bool takes_turns, struct advice *advice)
{
    double work = balance->work_imbalance, time = balance->time_imbalance;

    if (work >= IMBALANCE_MIN)
        find(advice, CAUSE_IMBALANCE,
             "The busiest of %u threads does %.2f times the mean FLOPs; an even split would "
             "take up to %.0f%% less time.",
             balance->threads, 1 + work, 100 * work / (1 + work));
    else if (time >= IMBALANCE_MIN && !takes_turns)
        find(advice, isnan(work) ? CAUSE_IMBALANCE : CAUSE_UNEVEN_SPEED,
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
        find(advice, CAUSE_LOW_INTENSITY,
             "At %.3g FLOP/byte it lies under the slope of %s, and reaches %.0f%% of that.",
             point->flops / point->bytes, verdict->memory_name, 100 * verdict->memory_share);
    else if (is_open)
        find(advice, CAUSE_OUTER_MEMORY,
             "%.0f%% of its bytes come from %s or beyond, which these counters cannot tell apart.",
             served, level);
    else
        find(advice, (enum cause)verdict->level,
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
    find(advice, CAUSE_COMPUTE, "It reaches %.0f%% of the arithmetic peak%s.",
         100 * evidence->verdict->compute_share, fused);
}

static void find_width(const struct verdict *verdict, struct advice *advice)
{
    find(advice, verdict->width == MIX_SCALAR ? CAUSE_SCALAR : CAUSE_NARROW_VECTORS, "%s.",
         verdict->remark);
}

/* Where the roof does not explain the time, the width may, though it cannot be shown. */
static void suspect_width(const struct evidence *evidence, struct advice *advice)
{
    if (*evidence->verdict->remark)
        find_width(evidence->verdict, advice);
    else if (evidence->point->mix[MIX_SCALAR] >= SCALAR_SHARE_MIN &&
             evidence->point->mix[MIX_SCALAR] <= 0.5)
        find(advice, CAUSE_SCALAR, "%.0f%% of FLOPs are scalar, as in a sum that keeps its order.",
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
        find_width(verdict, advice);
        return;
    }
    if (is_far)
        find(advice, CAUSE_LATENCY, "Its bytes and FLOPs explain at most %.0f%% of its time.",
             100 * explained);
    if (is_compute)
        look_at_compute(evidence, advice);
    else if (verdict->has_residency || verdict->headroom >= LOW_ROOF_HEADROOM_MAX)
        look_at_memory(evidence, advice);
    if (is_far || !(is_compute || verdict->has_residency))
        suspect_width(evidence, advice);
}

static void look_at_time(const struct verdict_input *point, enum time_part mostly,
                         struct advice *advice)
{
    double percent = 100 * point->time_parts[mostly] / point->runtime_s;

    if (mostly == TIME_WAITING)
        find(advice, CAUSE_WAITING,
             "It spends %.0f%% of its time in MPI and OpenMP libraries or in spin loops.", percent);
    else if (mostly == TIME_OFF_CPU)
        find(advice, CAUSE_OFF_CPU, "It is asleep, blocked or preempted for %.0f%% of its time.",
             percent);
    else
        find(advice, CAUSE_KERNEL, "It spends %.0f%% of its time in system calls and page faults.",
             percent);
}

void advice_give(const struct evidence *evidence, struct advice *advice)
{
    enum time_part mostly = verdict_mostly(evidence->point);

    *advice = (struct advice){ 0 };
    if (mostly != TIME_OWN)
        look_at_time(evidence->point, mostly, advice);
    if (evidence->takes_turns)
        find(advice, CAUSE_OVERSUBSCRIBED, "%u busy thread%s could use only %.3g CPU%s.",
             evidence->point->threads, evidence->point->threads == 1 ? "" : "s",
             evidence->point->usable.cpus, evidence->point->usable.cpus == 1 ? "" : "s");
    look_at_balance(&evidence->balance, evidence->takes_turns, advice);
    /* Advice on its code would lead away from where the time goes. */
    if (mostly != TIME_OWN)
        return;
    if (is_strided(evidence))
        find(advice, CAUSE_STRIDED,
             "Its loads and stores come to only %.0f%% of the cache lines that it brings into L1.",
             100 * evidence->line_utilization);
    else if (evidence->verdict)
        look_at_roof(evidence, advice);
    if (evidence->verdict && evidence->verdict->headroom < LOW_ROOF_HEADROOM_MAX)
        find(advice, CAUSE_LOW_ROOF, "It runs %.2f times as fast as the roof should allow.",
             1 / evidence->verdict->headroom);
    /* One row can stand for a whole command, and so for many threads. */
    if (evidence->balance.threads == 1 && evidence->own_threads <= 1 && evidence->run_threads > 1)
        find(advice, CAUSE_SERIAL, "It keeps 1 of the run's %.0f threads busy.",
             evidence->run_threads);
}
