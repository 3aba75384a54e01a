#include "cli/bench/sizes.h"

#include <math.h>
#include <sys/param.h>

#include "cli/bench/output/progress.h"
#include "cli/bench/sampler.h"
#include "common/console/units.h"

enum {
    CURVE_POINTS = 5,
    SMALLEST_L1_DATA = 8 << 10,
    /* In multiples of a cache: data this large gets few hits in it, and next to none. */
    CLEAR_OF_CACHE = 4,
    BEYOND_CACHE = 8,
    DRAM_DATA = 16,
    SWEEP_END = 32,
    /* A virtual machine can have far more cache than it reports. */
    SMALLEST_DRAM_DATA = 512 << 20,
};

#define PLATEAU 0.95
#define MISREPORTED 0.75
#define CURVE_POINT_SECONDS 0.06

static uint64_t last_share(const struct topology *topology, uint32_t threads)
{
    return topology->cache_count ? topology_share(topology, topology->cache_count - 1, threads) : 0;
}

/* Half of the memory stays free, for everything else that the limit covers. */
static uint64_t within_memory(uint64_t bytes, uint32_t threads, uint64_t memory_bytes)
{
    return MIN(bytes, memory_bytes / 2 / threads);
}

uint64_t size_for_level(const struct topology *topology, enum roof_level level, uint32_t threads,
                        uint64_t memory_bytes)
{
    if (level == LEVEL_DRAM) {
        uint64_t least = topology->is_declared ? 0 : SMALLEST_DRAM_DATA / threads;
        uint64_t bytes = DRAM_DATA * last_share(topology, threads);

        return within_memory(MAX(bytes, least), threads, memory_bytes);
    }
    uint64_t share = topology_share(topology, level, threads);
    uint64_t inner = level > LEVEL_L1 ? topology_share(topology, level - 1, threads) : 0;
    /* A cache hardly larger than the one inside it holds that one's victims, on top of it. */
    return share < 2 * inner ? inner + share * 3 / 4 : share * 3 / 4;
}

uint64_t size_for_sweep(const struct topology *topology, uint32_t point, uint32_t threads,
                        uint64_t memory_bytes)
{
    bool has_caches = topology->cache_count > 0;
    uint64_t first = has_caches ? topology_share(topology, LEVEL_L1, threads) : 32 << 10;
    uint64_t last = has_caches ? SWEEP_END * last_share(topology, threads) : SMALLEST_DRAM_DATA;
    double start = (double)first / 10, end = (double)within_memory(last, threads, memory_bytes);

    return (uint64_t)(start * pow(end / start, (double)point / (SWEEP_POINTS - 1)) + 1e-3);
}

enum roof_level level_holding(const struct topology *topology, uint64_t bytes, uint32_t threads)
{
    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        if (bytes <= topology_share(topology, level, threads))
            return level;
    }
    return LEVEL_DRAM;
}

bool size_exceeds_caches(const struct topology *topology, uint64_t bytes, uint32_t threads)
{
    return topology->cache_count && bytes >= BEYOND_CACHE * last_share(topology, threads);
}

size_t curve_choose(const double *rates, size_t count)
{
    double best = 0;
    size_t first = 0;

    for (size_t i = 0; i < count; i++)
        best = MAX(best, rates[i]);
    while (first + 1 < count && rates[first] < PLATEAU * best)
        first++;
    /* A cache that holds less than it reports is shared with strangers, whose part varies. */
    bool has_margin = first + 1 < count && rates[first + 1] >= PLATEAU * best;
    return first + (has_margin && rates[0] < MISREPORTED * best);
}

static bool is_sized_by_carm(const struct job *job, enum roof_level level)
{
    return job->size_is_auto && job->level == level;
}

/* The first job has the widest operands, and so the curve with the clearest steps. */
static void plan_curve(const struct topology *topology, const struct jobs *jobs,
                       enum roof_level level, struct jobs *curve)
{
    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (!is_sized_by_carm(job, level))
            continue;
        uint64_t least = level == LEVEL_L1
                             ? SMALLEST_L1_DATA
                             : CLEAR_OF_CACHE * topology_share(topology, level - 1, job->threads);
        for (struct job point = *job; curve->count < CURVE_POINTS && point.size_bytes >= least;
             point.size_bytes /= 2) {
            job_fit_blocks(&point, 0);
            curve->items[curve->count++] = point;
        }
        return;
    }
}

static size_t choose_point(const struct jobs *curve)
{
    double rates[CURVE_POINTS];

    for (size_t i = 0; i < curve->count; i++) {
        rates[i] = job_rate(&curve->items[i]);
        log_debug("%s at %s: %.1f G/s", job_title(curve->items).text,
                  size_format(curve->items[i].size_bytes).text, rates[i] / 1e9);
    }
    return curve_choose(rates, curve->count);
}

/* A spell of noise must not pass for a small cache, so a doubt gets a second round of visits. */
static int measure_curve(struct runner *runner, struct jobs *curve, double cap_s)
{
    if (sampler_run(runner, curve, cap_s, NULL))
        return -1;
    if (choose_point(curve) == 0)
        return 0;
    for (struct job *point = curve->items; point < jobs_end(curve); point++)
        point->timing.finished = false;
    return sampler_run(runner, curve, 2 * cap_s, NULL);
}

static void apply_curve(const struct topology *topology, const struct jobs *curve,
                        struct jobs *jobs)
{
    const struct job *largest = curve->items, *chosen = &curve->items[choose_point(curve)];
    double kept = job_rate(largest) / job_rate(chosen);

    if (kept < MISREPORTED) {
        progress_hide();
        log_warning(
            "%s holds less than its reported %s a thread (%u thread%s): %s ran %.0f%% slower "
            "than %s, which is used instead",
            roof_level_names[largest->level],
            size_format(topology_share(topology, largest->level, largest->threads)).text,
            largest->threads, largest->threads > 1 ? "s" : "",
            size_format(largest->size_bytes).text, 100 * (1 - kept),
            size_format(chosen->size_bytes).text);
    }
    for (struct job *job = jobs->items; job < jobs_end(jobs); job++) {
        if (is_sized_by_carm(job, largest->level)) {
            job->size_bytes = chosen->size_bytes;
            job_fit_blocks(job, 0);
        }
    }
}

int sizes_check_against_curve(struct runner *runner, const struct topology *topology,
                              struct jobs *jobs, double seconds_per_measurement)
{
    for (enum roof_level level = 0; level < topology->cache_count; level++) {
        struct job points[CURVE_POINTS];
        struct jobs curve = { points, 0 };

        plan_curve(topology, jobs, level, &curve);
        if (curve.count < 2)
            continue;
        if (measure_curve(runner, &curve, MIN(seconds_per_measurement, CURVE_POINT_SECONDS)))
            return -1;
        apply_curve(topology, &curve, jobs);
    }
    return 0;
}
