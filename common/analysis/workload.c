#include "common/analysis/workload.h"

#include <math.h>

/* Resources that need about the same time get in each other's way. The time for all is the norm of
 * this order: 1 would add them, and infinity would take the largest. */
#define CORE_OVERLAP 4.0
#define MEMORY_OVERLAP 2.5

/* What windows leave open is chosen so that the resources explain between these shares of the time.
 */
#define FITTED_SHARE_MIN 0.7
#define FITTED_SHARE_MAX 1.15

#define STRETCH_MAX 4.0

/* Vector instructions other than FP arithmetic that a core starts in a cycle. */
#define VECTOR_UNITS 3.5

enum { PAGE_BYTES = 4096 };

/* Any TLB and any L3 hold this much. */
enum { NEAR_SPAN_BYTES = 2 << 20 };

double workload_count(const struct workload *work, enum operation_class first_of_widths)
{
    double count = 0;

    for (unsigned width = 0; width < OPERAND_WIDTHS; width++)
        count += work->operations[first_of_widths + width];
    return count;
}

double workload_fp_instructions(const struct workload *work, unsigned width)
{
    double count = 0;

    for (enum operation_class kind = CLASS_ADD; kind < CLASS_COUNT; kind += OPERAND_WIDTHS)
        count += work->operations[kind + width];
    return count;
}

double workload_lines(const struct workload *work, enum outer_level level)
{
    return work->lines[MISS_SEQUENTIAL][level] + work->lines[MISS_STRIDED][level] +
           work->lines[MISS_IRREGULAR][level];
}

static double time_of(const struct workload *work, const struct machine_model *model,
                      enum operation_class first, enum operation_class end)
{
    double seconds = 0;

    for (enum operation_class kind = first; kind < end; kind++)
        seconds += work->operations[kind] * model->operations[kind];
    return seconds;
}

static double instruction_time(const struct workload *work, const struct machine_model *model)
{
    const double *counts = work->operations;
    double instructions =
        counts[CLASS_INSTRUCTION] + counts[CLASS_STRING_BYTE] / STRING_BYTES_PER_INSTRUCTION;
    double issue =
        instructions * model->instruction + counts[CLASS_GATHERED_ELEMENT] * model->gather_element;
    double jumps = (counts[CLASS_ITERATION] + counts[CLASS_JUMP]) * model->taken_branch;

    return fmax(fmax(issue, jumps), counts[CLASS_VECTOR] * model->cycle / VECTOR_UNITS) +
           counts[CLASS_ATOMIC] * model->links[LINK_ATOMIC];
}

static double arithmetic_time(const struct workload *work, const struct machine_model *model)
{
    double adds = time_of(work, model, CLASS_ADD, CLASS_MULTIPLY);
    double multiplies = time_of(work, model, CLASS_MULTIPLY, CLASS_DIVIDE_32);

    return model->has_separate_adders ? fmax(adds, multiplies) : adds + multiplies;
}

/* A scalar access may be an integer's, which is quicker on some cores. */
static double l1_time(const struct workload *work, const struct machine_model *model)
{
    const double *counts = work->operations;
    bool is_integer =
        workload_fp_instructions(work, 0) < (counts[CLASS_LOAD] + counts[CLASS_STORE]) / 4;
    double loads = time_of(work, model, CLASS_LOAD + is_integer, CLASS_STORE);
    double stores = time_of(work, model, CLASS_STORE + is_integer, CLASS_ADD);

    if (is_integer) {
        loads += counts[CLASS_LOAD] * model->integer_load;
        stores += counts[CLASS_STORE] * model->integer_store;
    }
    return fmax(loads, stores + counts[CLASS_STRING_BYTE] / LINE_BYTES * model->cycle);
}

static double sequential_line_time(const struct workload *work, const struct machine_model *model,
                                   enum outer_level level)
{
    const struct level_model *times = &model->levels[level];
    double written = work->written_share[level];

    return ((1 - written) * times->line_read + written * times->line_write) *
           work->contention[level];
}

static double strided_time(const struct workload *work, const struct machine_model *model)
{
    double seconds = 0;

    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++) {
        const struct level_model *times = &model->levels[level];
        double each = work->strides_cross_pages ? times->page_strided_line : times->strided_line;

        seconds +=
            work->lines[MISS_STRIDED][level] *
            fmax(each * (1 + work->written_share[level]), sequential_line_time(work, model, level));
    }
    return seconds * work->strided_stretch;
}

/* Misses that go far are the rarer ones, so fewer of them are under way together. */
static double irregular_time(const struct workload *work, const struct machine_model *model)
{
    const double *lines = work->lines[MISS_IRREGULAR];
    double all = lines[OUTER_L2] + lines[OUTER_L3] + lines[OUTER_DRAM], reaching = all, seconds = 0;

    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT && all > 0; level++) {
        const struct level_model *times = &model->levels[level];
        double overlap =
            (1 + (work->overlap - 1) * fmax(reaching, 0) / all) * work->interleaved_chains;

        seconds += lines[level] * fmax(fmax(times->latency / overlap, times->random_load),
                                       sequential_line_time(work, model, level));
        reaching -= lines[level];
    }
    return seconds * work->irregular_stretch;
}

static double norm(double a, double b, double order)
{
    return pow(pow(a, order) + pow(b, order), 1 / order);
}

struct resource_times workload_times(const struct workload *work, const struct machine_model *model)
{
    struct resource_times times = { 0 };
    double *of = times.of, core = 0;

    of[RESOURCE_INSTRUCTIONS] = instruction_time(work, model);
    of[RESOURCE_ARITHMETIC] = arithmetic_time(work, model);
    of[RESOURCE_DIVIDER] = fmax(time_of(work, model, CLASS_DIVIDE_32, CLASS_COUNT),
                                time_of(work, model, CLASS_INTEGER_DIVIDE_32, CLASS_LOAD));
    of[RESOURCE_L1] = l1_time(work, model);
    for (enum chain_link link = 0; link < LINK_COUNT; link++)
        of[RESOURCE_CHAIN] += work->chain[link] * model->links[link];
    of[RESOURCE_LATENCY] = of[RESOURCE_CHAIN] + work->unrepeated_cycles * model->cycle;
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        of[RESOURCE_L2 + level] =
            work->lines[MISS_SEQUENTIAL][level] * sequential_line_time(work, model, level);
    of[RESOURCE_DRAM] += work->operations[CLASS_STREAMED_BYTE] / LINE_BYTES * model->line_streamed *
                         work->contention[OUTER_DRAM];
    of[RESOURCE_STRIDES] = strided_time(work, model);
    of[RESOURCE_IRREGULAR] = irregular_time(work, model);
    of[RESOURCE_BRANCHES] = work->branch_s;
    of[RESOURCE_SUBNORMALS] = work->subnormal_s;
    of[RESOURCE_SHARING] = work->sharing_s;

    for (enum resource resource = 0; resource <= RESOURCE_LATENCY; resource++)
        core = resource == RESOURCE_CHAIN ? core : norm(core, of[resource], CORE_OVERLAP);
    for (enum resource resource = RESOURCE_L2; resource <= RESOURCE_IRREGULAR; resource++)
        times.memory += of[resource];
    times.all = norm(core, times.memory, MEMORY_OVERLAP) + work->branch_s + work->subnormal_s +
                work->sharing_s;
    return times;
}

/* The lines whose distance is known to be over `bytes`. Within a bucket they are spread evenly. */
static double lines_beyond(const struct point_loop *loop, double bytes)
{
    double lines = loop_observed(loop, OBSERVED_DISTANCES + DISTANCE_BUCKETS - 1);

    for (unsigned bucket = 0; bucket < DISTANCE_BUCKETS - 1; bucket++) {
        double share = 2 * log2(distance_bucket_start(bucket + 1) / bytes);

        lines += loop_observed(loop, OBSERVED_DISTANCES + bucket) * fmin(fmax(share, 0), 1);
    }
    return lines;
}

static double misses_of(const struct point_loop *loop, unsigned level)
{
    double misses = 0;

    for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++)
        misses += loop_observed(loop, OBSERVED_MISSES + PRIVATE_LEVELS * pattern + level);
    return misses;
}

/* Of the misses of L2, for an L3 of that size. */
static double dram_share(const struct point_loop *loop, double capacity)
{
    double misses = misses_of(loop, 1);

    return misses > 0
               ? fmin((lines_beyond(loop, capacity) + loop_observed(loop, OBSERVED_UNPLACED)) /
                          misses,
                      1)
               : 0;
}

static void set_lines(const struct point_loop *loop, struct workload *work)
{
    double l2_misses = misses_of(loop, 1), served_by_l2 = misses_of(loop, 0) - l2_misses;
    double written_past_l2 = loop_observed(loop, OBSERVED_WRITE_BACKS + 1);

    for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++) {
        double missing_l1 = loop_observed(loop, OBSERVED_MISSES + PRIVATE_LEVELS * pattern);

        work->lines[pattern][OUTER_L3] =
            loop_observed(loop, OBSERVED_MISSES + PRIVATE_LEVELS * pattern + 1);
        work->lines[pattern][OUTER_L2] = fmax(missing_l1 - work->lines[pattern][OUTER_L3], 0);
    }
    if (served_by_l2 > 0)
        work->written_share[OUTER_L2] = fmin(
            fmax(loop_observed(loop, OBSERVED_WRITE_BACKS) - written_past_l2, 0) / served_by_l2, 1);
    if (l2_misses > 0)
        work->written_share[OUTER_L3] = work->written_share[OUTER_DRAM] =
            fmin(written_past_l2 / l2_misses, 1);
}

/* A loop may only be the first to touch lines that the code around it then uses in full. */
static void join_streams(const struct point_loop *loop, struct workload *work)
{
    const double full_use = 0.7 * LINE_BYTES;

    if (loop->evidence.observation.culprits[CULPRIT_STRIDED].stride > PREFETCHED_STEP_BYTES ||
        loop_observed(loop, OBSERVED_USED_BYTES) <=
            full_use * loop_observed(loop, OBSERVED_EVICTED_LINES))
        return;
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++) {
        work->lines[MISS_SEQUENTIAL][level] += work->lines[MISS_STRIDED][level];
        work->lines[MISS_STRIDED][level] = 0;
    }
}

/* A stride of a power of two uses only some of L2's sets too, whatever pages it lies on. */
static void add_conflicts(const struct point_loop *loop, const struct machine_model *model,
                          struct workload *work)
{
    const struct culprit *strided = &loop->evidence.observation.culprits[CULPRIT_STRIDED];
    double *lines = work->lines[MISS_STRIDED];

    if (!strided->skips_lines)
        return;
    lines[OUTER_L2] += loop_observed(loop, OBSERVED_CONFLICT_MISSES);
    work->strides_cross_pages = strided->stride >= PAGE_BYTES;
    double spacing = fmin((double)(strided->stride & -strided->stride), PAGE_BYTES);
    if (spacing > LINE_BYTES && strided->run_length * spacing > model->capacity[1]) {
        lines[OUTER_L3] += lines[OUTER_L2];
        lines[OUTER_L2] = 0;
        work->written_share[OUTER_L3] =
            fmax(work->written_share[OUTER_L3], work->written_share[OUTER_L2]);
    }
}

static double lines_past_l2(const struct workload *work, enum miss_pattern pattern)
{
    return work->lines[pattern][OUTER_L3] + work->lines[pattern][OUTER_DRAM];
}

static void set_dram_share(struct workload *work, double share)
{
    double regular = lines_past_l2(work, MISS_SEQUENTIAL) + lines_past_l2(work, MISS_STRIDED),
           irregular = lines_past_l2(work, MISS_IRREGULAR);
    double regular_share = share, irregular_share = share;

    if (work->jumps_stay_near && regular > 0 && irregular > 0) {
        regular_share = fmin(share * (regular + irregular) / regular, 1);
        irregular_share = (share * (regular + irregular) - regular_share * regular) / irregular;
    }
    for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++) {
        double *lines = work->lines[pattern], missing_l2 = lines_past_l2(work, pattern);

        lines[OUTER_DRAM] =
            (pattern == MISS_IRREGULAR ? irregular_share : regular_share) * missing_l2;
        lines[OUTER_L3] = missing_l2 - lines[OUTER_DRAM];
    }
}

static void set_strided_stretch(struct workload *work, double stretch)
{
    work->strided_stretch = stretch;
}

static void set_irregular_stretch(struct workload *work, double stretch)
{
    work->irregular_stretch = stretch;
}

/* Sets the value between two at which the work takes nearest to `seconds`. Time rises with it. */
static void fit(struct workload *work, const struct machine_model *model,
                void (*set)(struct workload *, double), double low, double high, double seconds)
{
    enum { HALVINGS = 10 };

    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;

        set(work, middle);
        if (workload_times(work, model).all < seconds)
            low = middle;
        else
            high = middle;
    }
}

/* The TLB can make these many times slower, whatever level holds their data. */
static bool is_all_irregular_misses(const struct resource_times *times)
{
    return times->of[RESOURCE_IRREGULAR] > 0.7 * times->all;
}

/* Other cores and other programs take their part of L3, and it keeps a line only for so long. So
 * the measured time decides, within what the distances allow. */
static void place_in_l3_or_dram(const struct point_loop *loop, const struct machine_model *model,
                                double threads, struct workload *work)
{
    double capacity = model->capacity[PRIVATE_LEVELS] / threads, share = dram_share(loop, capacity);
    double placed_share = share > 0 ? lines_beyond(loop, capacity) / misses_of(loop, 1) : 0;

    set_dram_share(work, share);
    const struct resource_times times = workload_times(work, model);
    if (times.memory > FITTED_SHARE_MAX * loop->seconds)
        fit(work, model, set_dram_share, 0, share, FITTED_SHARE_MAX * loop->seconds);
    else if (times.all > loop->seconds && placed_share < share)
        fit(work, model, set_dram_share, placed_share, share, loop->seconds);
    else if (times.all < FITTED_SHARE_MIN * loop->seconds && !is_all_irregular_misses(&times))
        fit(work, model, set_dram_share, share,
            dram_share(loop, fmax(capacity / 6, model->capacity[1])),
            FITTED_SHARE_MIN * loop->seconds);
}

/* Only misses that are already a fair part of the time can be what the rest of it is. */
static void stretch_misses(const struct point_loop *loop, const struct machine_model *model,
                           struct workload *work)
{
    const struct resource_times times = workload_times(work, model);
    bool is_strided = times.of[RESOURCE_STRIDES] > times.of[RESOURCE_IRREGULAR];
    double irregular_max = is_all_irregular_misses(&times) ? 4 * STRETCH_MAX : STRETCH_MAX;

    if (times.all < FITTED_SHARE_MIN * loop->seconds && (is_strided || !work->jumps_stay_near) &&
        times.of[is_strided ? RESOURCE_STRIDES : RESOURCE_IRREGULAR] > times.all / 3)
        fit(work, model, is_strided ? set_strided_stretch : set_irregular_stretch, 1,
            is_strided ? 2 * STRETCH_MAX : irregular_max, FITTED_SHARE_MIN * loop->seconds);
}

static double sharing_time(const struct point_loop *loop, const struct machine_model *model)
{
    double stores = loop_observed(loop, OBSERVED_SHARED_STORES);
    double atomics = fmin((double)loop->evidence.operations[CLASS_ATOMIC], stores);

    /* A store that has to fetch its line first pays for the whole move. */
    return atomics * model->shared_line +
           (stores - atomics) * fmax(model->shared_store, model->shared_line / 4);
}

static void set_penalties(const struct point_loop *loop, const struct machine_model *model,
                          struct workload *work)
{
    work->branch_s = work->subnormal_s = work->sharing_s = 0;
    double left_s = fmax(loop->seconds - workload_times(work, model).all, 0);
    work->branch_s = loop_observed(loop, OBSERVED_BRANCH_MISSES) * model->branch_miss;
    work->subnormal_s =
        loop_observed(loop, OBSERVED_SUBNORMAL_ADDS) * model->subnormal_add +
        loop_observed(loop, OBSERVED_SUBNORMAL_MULTIPLIES) * model->subnormal_multiply +
        loop_observed(loop, OBSERVED_SUBNORMAL_DIVIDES) * model->subnormal_divide;
    work->sharing_s = sharing_time(loop, model);

    double all_s = work->branch_s + work->subnormal_s + work->sharing_s;
    if (all_s <= left_s)
        return;
    work->branch_s *= left_s / all_s;
    work->subnormal_s *= left_s / all_s;
    work->sharing_s *= left_s / all_s;
}

void workload_make(const struct point_loop *loop, const struct machine_model *model,
                   const double contention[OUTER_LEVEL_COUNT], double threads,
                   struct workload *work)
{
    double serial_misses = loop_observed(loop, OBSERVED_SERIAL_MISSES);

    *work = (struct workload){
        .unrepeated_cycles = loop_observed(loop, OBSERVED_UNREPEATED_CYCLES),
        .strided_stretch = 1,
        .irregular_stretch = 1,
        .interleaved_chains = 1,
        .jumps_stay_near =
            loop->evidence.observation.culprits[CULPRIT_IRREGULAR]
                    .span<NEAR_SPAN_BYTES, .overlap = serial_misses> 0
                ? fmax(loop_observed(loop, OBSERVED_IRREGULAR_MISSES) / serial_misses, 1)
                : LINE_BYTES,
    };
    for (enum operation_class kind = 0; kind < CLASS_COUNT; kind++)
        work->operations[kind] = (double)loop->evidence.operations[kind];
    for (enum chain_link link = 0; link < LINK_COUNT; link++)
        work->chain[link] = loop_observed(loop, OBSERVED_CHAIN + link);
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        work->contention[level] = contention[level];
    set_lines(loop, work);
    join_streams(loop, work);
    add_conflicts(loop, model, work);
    set_dram_share(work, dram_share(loop, model->capacity[PRIVATE_LEVELS] / threads));
    set_penalties(loop, model, work);
    place_in_l3_or_dram(loop, model, threads, work);
    stretch_misses(loop, model, work);
}

void workload_misses(const struct point_loop *loop, const struct machine_model *model,
                     const struct workload *work, double threads, double misses[OUTER_LEVEL_COUNT])
{
    double streamed = work->operations[CLASS_STREAMED_BYTE] / LINE_BYTES;
    double placed = lines_beyond(loop, model->capacity[PRIVATE_LEVELS] / threads);

    misses[0] = misses_of(loop, 0) + streamed;
    misses[1] = misses_of(loop, 1) + streamed;
    misses[2] = streamed + fmin(fmax(workload_lines(work, OUTER_DRAM), placed),
                                placed + loop_observed(loop, OBSERVED_UNPLACED));
}
