/* Ceilings are compared by the time that the point's work would take at their rate, which also
 * serves a point without FLOPs or without bytes. */
#include "common/analysis/verdict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"

struct limit {
    const struct ceiling *ceiling; /* NULL if there is none yet */
    double seconds;
    enum roof_level level; /* of a bandwidth */
};

/* Of two limits, the lowest that is not below the point; failing that, the highest. */
static struct limit nearer(struct limit a, struct limit b, double seconds)
{
    if (!a.ceiling || !b.ceiling)
        return a.ceiling ? a : b;
    if (a.seconds <= seconds && b.seconds <= seconds)
        return a.seconds >= b.seconds ? a : b;
    return a.seconds <= b.seconds ? a : b;
}

static struct limit limit_of(const struct ceilings *ceilings, double work, double seconds)
{
    if (ceilings->usual.rate == 0)
        return (struct limit){ 0 };
    const struct ceiling *usual = &ceilings->usual, *highest = &ceilings->highest;
    return nearer((struct limit){ .ceiling = usual, .seconds = work / usual->rate },
                  (struct limit){ .ceiling = highest, .seconds = work / highest->rate }, seconds);
}

static struct limit limit_of_level(const struct verdict *verdict, enum roof_level level,
                                   double bytes, double seconds)
{
    struct limit limit =
        limit_of(&verdict->roof->memory[level], bytes / verdict->scale.memory[level], seconds);

    limit.level = level;
    return limit;
}

/* For bytes that came from `first` or from any level beyond it. */
static struct limit lowest_level_above(const struct verdict *verdict, enum roof_level first,
                                       double bytes, double seconds)
{
    struct limit lowest = { 0 };

    for (enum roof_level level = first; level < LEVEL_COUNT; level++)
        lowest = nearer(lowest, limit_of_level(verdict, level, bytes, seconds), seconds);
    return lowest;
}

/* No limit without residency, or when a level that served bytes has no roof. */
static struct limit slowest_level(const struct verdict *verdict, const struct verdict_input *point,
                                  double seconds)
{
    struct limit slowest = { 0 };

    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        double bytes = point->level_bytes[level];
        bool is_open = point->last_level_is_open && level == verdict_last_level(point);

        if (!(bytes > 0))
            continue;
        struct limit limit = is_open ? lowest_level_above(verdict, level, bytes, seconds)
                                     : limit_of_level(verdict, level, bytes, seconds);
        if (!limit.ceiling)
            return limit;
        if (limit.seconds > slowest.seconds)
            slowest = limit;
    }
    return slowest;
}

static double unplaced_seconds(const struct verdict *verdict, const struct verdict_input *point,
                               bool has_residency)
{
    double bytes = has_residency ? 0 : point->bytes, seconds = 0;

    if (has_residency && point->last_level_is_open)
        bytes = point->level_bytes[verdict_last_level(point)];
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        double rate = verdict->roof->memory[level].usual.rate * verdict->scale.memory[level];

        if (rate > 0)
            seconds = fmax(seconds, bytes / rate);
    }
    return seconds;
}

static bool has_numbers(const struct verdict_input *point)
{
    return isfinite(point->flops + point->bytes + point->seconds) && point->flops >= 0 &&
           point->bytes >= 0 && point->flops + point->bytes > 0 && point->seconds > 0 &&
           point->threads > 0;
}

/* The part of the time that a roof can shorten. */
static double work_seconds(const struct verdict_input *point)
{
    return fmax(point->seconds - time_parts_not_work(point->time_parts), 0);
}

static int decimals_for(double gflops)
{
    return gflops < 9.95;
}

/* Where the narrow roof was not measured, its rates are taken to fall with the width. */
static double narrow_seconds(const struct roof *roof, const struct roof *narrow,
                             enum mix_part width, const struct verdict_input *point)
{
    const struct roof *used = narrow ?: roof;
    double bandwidth = used->memory[LEVEL_L1].usual.rate;
    double seconds =
        fmax(point->flops / used->compute.usual.rate, bandwidth > 0 ? point->bytes / bandwidth : 0);
    /* A vector whose length the CPU sets has at least 16 bytes. */
    double lost_lanes = fmax(isa_vector_bytes(roof->isa), 16) /
                        (mix_vector_bytes(width) ?: (int)data_type_bytes(roof->type));

    return narrow ? seconds : seconds * lost_lanes;
}

static void remark_on_width(const struct roofs *roofs, const struct roof *roof,
                            const struct verdict_input *point, struct verdict *verdict)
{
    enum mix_part width = MIX_SCALAR;

    while (width <= MIX_512 && !(point->mix[width] > 0.5))
        width++;
    int roof_bytes = isa_vector_bytes(roof->isa);
    if (width > MIX_512 || mix_vector_bytes(width) >= (roof_bytes < 0 ? 1 : roof_bytes))
        return;
    const struct roof *narrow = roofs_of_width(roofs, roof, mix_vector_bytes(width));
    verdict->width = width;
    verdict->narrow_share =
        narrow_seconds(roof, narrow, width, point) / (work_seconds(point) * verdict->scale.compute);
    double scale = 1e-9 * verdict->scale.compute;
    double wide_gflops = roof->compute.usual.rate * scale;
    double narrow_gflops = narrow ? narrow->compute.usual.rate * scale : 0;
    size_t used =
        (size_t)snprintf(verdict->remark, sizeof(verdict->remark), "%.0f%% of FLOPs are %s; ",
                         100 * point->mix[width], mix_part_titles[width]);
    if (narrow)
        snprintf(verdict->remark + used, sizeof(verdict->remark) - used,
                 "the %s roof is %.*f GFLOP/s and the %s roof %.*f", isa_titles[narrow->isa],
                 decimals_for(narrow_gflops), narrow_gflops, isa_titles[roof->isa],
                 decimals_for(wide_gflops), wide_gflops);
    else
        snprintf(verdict->remark + used, sizeof(verdict->remark) - used,
                 "the roof of %.*f GFLOP/s needs %s", decimals_for(wide_gflops), wide_gflops,
                 isa_titles[roof->isa]);
}

static double usable_or_threads(double usable, uint32_t threads)
{
    return usable > 0 ? fmin(usable, threads) : threads;
}

bool verdict_choose_roof(const struct roofs *roofs, const struct verdict_input *point,
                         struct verdict *verdict)
{
    double cpus = usable_or_threads(point->usable.cpus, point->threads);
    double cores = usable_or_threads(point->usable.cores, point->threads);
    const struct roof *roof = roofs_nearest(roofs, verdict->type, (uint32_t)ceil(cpus));

    /* That of as many threads may have had a core for each, where the point had SMT siblings. */
    if (roof && cores < cpus && !(roof->threads == cpus && roof->cores == cores) &&
        (roof->cores || roof->threads <= 2))
        roof = roofs_nearest(roofs, verdict->type, (uint32_t)ceil(cores));
    if (!roof)
        return false;
    verdict->roof = roof;
    verdict->isa = roof->isa;
    verdict->roof_threads = roof->threads;
    verdict->cores = cores;
    verdict->scale = roof_scale_to(roofs, roof, cpus, cores);
    verdict->scaled = verdict->scale.compute != 1;
    return true;
}

/* A bandwidth that is too low matters only if the point's bytes would take longer at it than its
 * FLOPs do. */
static void note_doubt(const struct verdict_input *point, double compute_seconds,
                       struct verdict *verdict)
{
    const struct roof *roof = verdict->roof;

    if (*roof->doubt) {
        snprintf(verdict->doubt, sizeof(verdict->doubt),
                 "The roof is doubtful, because %s. Run 'carm benchmark' again on an idle machine.",
                 roof->doubt);
        return;
    }
    for (enum roof_level level = 0; level < LEVEL_COUNT; level++) {
        double bytes = verdict->has_residency && !point->last_level_is_open
                           ? point->level_bytes[level]
                           : point->bytes;
        double rate = roof->memory[level].usual.rate * verdict->scale.memory[level];

        if (verdict->scale.is_unmeasured[level] && bytes / rate > compute_seconds)
            snprintf(verdict->doubt, sizeof(verdict->doubt),
                     "Cores share %s, and its roof was measured on fewer than the %.0f that ran "
                     "this, so it may be too low. Run 'carm benchmark --threads %.0f'.",
                     roof_level_names[level], ceil(verdict->cores), ceil(verdict->cores));
    }
}

enum verdict_status verdict_judge(const struct roofs *roofs, const struct verdict_input *point,
                                  struct verdict *verdict)
{
    bool is_single = point->precision_bits > 0 && point->precision_bits <= 32;
    enum time_part mostly = verdict_mostly(point);

    *verdict = (struct verdict){ .type = is_single ? TYPE_F32 : TYPE_F64 };
    if (mostly != TIME_OWN)
        text_copy(verdict->limit, sizeof(verdict->limit), time_part_titles[mostly]);
    if (!has_numbers(point))
        return VERDICT_NO_NUMBERS;
    if (point->precision_bits == 16 || point->precision_bits == 80)
        return VERDICT_OTHER_TYPE;
    if (!verdict_choose_roof(roofs, point, verdict))
        return VERDICT_NO_ROOF;

    const struct roof *roof = verdict->roof;
    double seconds = work_seconds(point), all_seconds = point->seconds;
    struct limit compute = limit_of(&roof->compute, point->flops / verdict->scale.compute, seconds);
    if (point->instruction_peak)
        compute = limit_of(point->instruction_peak, point->flops / verdict->cores, seconds);
    struct limit memory = slowest_level(verdict, point, seconds);
    /* Bytes of an open level may have come from a slower one, whatever seems to limit. */
    bool is_bound = !memory.ceiling || point->last_level_is_open;
    verdict->has_residency = memory.ceiling;
    if (!memory.ceiling)
        memory = lowest_level_above(verdict, LEVEL_L1, point->bytes, seconds);
    struct limit limit = compute.seconds > memory.seconds ? compute : memory;
    if (!limit.ceiling)
        return VERDICT_NO_ROOF;

    verdict->headroom = all_seconds / (all_seconds - seconds + limit.seconds);
    note_doubt(point, compute.seconds, verdict);
    if (mostly != TIME_OWN) {
        /* So little work may have been missed by the samples, and then only seems to be fast. */
        verdict->headroom = fmax(verdict->headroom, 1);
        return VERDICT_GIVEN;
    }
    verdict->compute_share = compute.seconds / seconds;
    verdict->memory_share = memory.seconds / seconds;
    verdict->unplaced_share = unplaced_seconds(verdict, point, verdict->has_residency) / seconds;
    verdict->memory_name = memory.ceiling ? memory.ceiling->name : "";
    verdict->level = memory.level;
    verdict->ceiling = limit.ceiling;
    verdict->is_above = verdict->headroom < 1;
    verdict->is_bound = is_bound && !verdict->is_above;
    snprintf(verdict->limit, sizeof(verdict->limit), "%s%s%s", verdict->is_above ? "above " : "",
             verdict->is_bound ? "at most " : "", limit.ceiling->name);
    remark_on_width(roofs, roof, point, verdict);
    return VERDICT_GIVEN;
}

/* While a thread waits for its turn, the CPU works for the point's other threads. So that time is
 * work too, of the same kinds as the rest. */
static void count_turns_as_work(const struct point *point, double parts[TIME_PART_COUNT])
{
    double off_cpu_s = parts[TIME_OFF_CPU], on_cpu_s = point->runtime_s - off_cpu_s;
    double turns_s = fmin(point_shared_cpu_seconds(point) - on_cpu_s, off_cpu_s);

    if (!(turns_s > 0 && on_cpu_s > 0))
        return;
    time_parts_scale(parts, (on_cpu_s + turns_s) / on_cpu_s);
    parts[TIME_OFF_CPU] = off_cpu_s - turns_s;
}

/* A roof is one host's, so a point on several is taken to be spread evenly. */
struct verdict_input verdict_input_from(const struct point *point)
{
    const struct cache_traffic *traffic = &point->traffic;
    double hosts = point->hosts ? point->hosts : 1;
    struct verdict_input input = {
        .flops = point_flops_done(point) / hosts,
        .bytes = point_bytes_moved(point) / hosts,
        .seconds = point->lacks_rates ? NAN : point->runtime_s,
        .runtime_s = point->runtime_s,
        .precision_bits = point->precision_bits,
        .threads = point->busy_threads,
        .usable = point->usable,
        .last_level_is_open = traffic->levels < CACHE_LEVELS,
    };

    memcpy(input.mix, point->mix, sizeof(input.mix));
    memcpy(input.time_parts, point->time_parts, sizeof(input.time_parts));
    if (point_is_oversubscribed(point))
        count_turns_as_work(point, input.time_parts);
    if (!cache_traffic_gives(traffic, METRIC_CACHE_RESIDENCY) ||
        (point->quality & QUALITY_MISSES_LOW))
        return input;
    for (unsigned level = 0; level <= traffic->levels; level++)
        input.level_bytes[level == CACHE_LEVELS ? LEVEL_DRAM : level] =
            traffic->served[level] / hosts;
    /* The model takes the last level with bytes for the open one. */
    input.last_level_is_open &= traffic->served[traffic->levels] > 0;
    return input;
}
