#include "common/analysis/remedies.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { WIDTH_SCALAR_ONLY = 0, WIDTH_256_BITS = 2 };

/* How many independent chains or misses a programmer would interleave. */
#define INTERLEAVED_CHAINS 4.0
#define INTERLEAVED_MISSES 8.0

/* Of irregular misses, this share stays so after sorting, and as many again come in order. */
#define UNSORTED_SHARE 0.2

/* Code without a branch computes both outcomes, and sorted data still changes its way at times. */
#define BRANCHLESS_INSTRUCTIONS 1.5
#define LASTING_BRANCH_MISSES 0.03

/* A loop is never quite as fast as its resources allow. This power of that shortfall stays with it
 * after a remedy. */
#define LASTING_SHORTFALL 0.6

/* In fewer of its iterations, something is not part of a loop's usual path. */
#define USUAL_SHARE 0.1

static bool is_usual(const struct studied_loop *studied, double count)
{
    return count > USUAL_SHARE * studied->iterations;
}

static void study_chain(struct studied_loop *studied)
{
    const struct point_loop *loop = studied->loop;
    const double *chain = studied->work.chain;
    double others = 0, sums = chain[LINK_ADD] + chain[LINK_FMA];

    for (enum chain_link link = LINK_INTEGER_MULTIPLY; link < LINK_COUNT; link++)
        others += link == LINK_STORED_INTEGER ? 0 : chain[link];
    studied->has_counter_chain =
        !is_usual(studied, others) && chain[LINK_INTEGER] <= 2.5 * studied->iterations;
    studied->has_reduction = sums > others / 3 &&
                             is_usual(studied, loop_observed(loop, OBSERVED_REDUCTIONS)) &&
                             !is_usual(studied, loop_observed(loop, OBSERVED_RECURRENCES));
}

/* Only a loop that a window has replayed is known to be free of recurrences. */
static bool allows_vectors(const struct studied_loop *studied)
{
    const struct point_loop *loop = studied->loop;
    bool has_other_chain =
        !studied->has_counter_chain && !studied->has_reduction &&
        studied->times.of[RESOURCE_CHAIN] > studied->times.of[RESOURCE_LATENCY] / 2;

    return observation_knows(&loop->evidence.observation, GROUP_FLOW) && studied->iterations > 0 &&
           studied->fp_instructions > studied->work.operations[CLASS_INSTRUCTION] / 10 &&
           !is_usual(studied, studied->work.operations[CLASS_CALL]) &&
           !is_usual(studied, loop_observed(loop, OBSERVED_RECURRENCES)) && !has_other_chain;
}

static void study_divisions(struct studied_loop *studied)
{
    const struct workload *work = &studied->work;

    studied->divisions =
        workload_count(work, CLASS_DIVIDE_32) + workload_count(work, CLASS_DIVIDE_64) +
        work->operations[CLASS_INTEGER_DIVIDE_32] + work->operations[CLASS_INTEGER_DIVIDE_64];
    if (studied->divisions > 0)
        studied->repeated_divisors =
            fmin(loop_observed(studied->loop, OBSERVED_REPEATED_DIVISORS) / studied->divisions, 1);
}

/* A compiler vectorises a short stride by loading whole vectors, and shuffling out the few elements
 * that it needs. Returns the share of the loaded bytes that the arithmetic can have used. */
static double share_kept_by_shuffles(const struct studied_loop *studied)
{
    const double *counts = studied->work.operations, operands = 2;
    double vector_loads = workload_count(&studied->work, CLASS_LOAD) - counts[CLASS_LOAD];
    double loaded = 0, used = 0;

    if (studied->width == WIDTH_SCALAR_ONLY || !(vector_loads > 0) ||
        counts[CLASS_VECTOR] < vector_loads / 2 || !is_usual(studied, studied->fp_instructions))
        return 1;
    for (unsigned width = 0; width < OPERAND_WIDTHS; width++) {
        loaded += counts[CLASS_LOAD + width] * (1 << width);
        used += operands * workload_fp_instructions(&studied->work, width) * (1 << width);
    }
    return fmin(used / loaded, 1);
}

void study_loop(const struct point_loop *loop, const struct machine_model *model,
                const double contention[OUTER_LEVEL_COUNT], double threads,
                struct studied_loop *studied)
{
    double lanes = loop_observed(loop, OBSERVED_LANES),
           evicted = loop_observed(loop, OBSERVED_EVICTED_LINES);

    *studied = (struct studied_loop){
        .loop = loop,
        .model = model,
        .iterations = (double)loop->evidence.operations[CLASS_ITERATION],
        .idle_lanes = lanes > 0 ? loop_observed(loop, OBSERVED_IDLE_LANES) / lanes : 0,
        .line_use =
            evicted > 0 ? loop_observed(loop, OBSERVED_USED_BYTES) / (LINE_BYTES * evicted) : 1,
    };
    workload_make(loop, model, contention, threads, &studied->work);
    studied->times = workload_times(&studied->work, model);
    for (unsigned width = 0; width < OPERAND_WIDTHS; width++) {
        double count = workload_fp_instructions(&studied->work, width);

        studied->fp_instructions += count;
        if (count > workload_fp_instructions(&studied->work, studied->width))
            studied->width = width;
    }
    studied->line_use = fmin(studied->line_use, share_kept_by_shuffles(studied));
    studied->has_conditions = studied->work.operations[CLASS_BRANCH] > 1.5 * studied->iterations;
    studied->has_indirect_accesses =
        is_usual(studied, loop_observed(loop, OBSERVED_INDIRECT_ACCESSES) / 4);
    study_divisions(studied);
    study_chain(studied);
    studied->is_vectorisable = allows_vectors(studied);
}

static double lanes_of(const struct studied_loop *studied, unsigned width)
{
    return width == WIDTH_SCALAR_ONLY ? 1 : (64 << width) / (double)studied->loop->precision_bits;
}

static void shorten_chain(struct workload *work, double factor)
{
    for (enum chain_link link = 0; link < LINK_COUNT; link++)
        work->chain[link] /= factor;
}

/* As if the loop did the same in fewer iterations. */
static void divide_instructions(struct workload *work, double factor)
{
    for (enum operation_class kind = 0; kind < CLASS_COUNT; kind++) {
        if (kind != CLASS_STREAMED_BYTE && kind != CLASS_GATHERED_ELEMENT)
            work->operations[kind] /= factor;
    }
    shorten_chain(work, factor);
    work->unrepeated_cycles /= factor;
    work->branch_s /= factor;
    work->subnormal_s /= factor;
}

/* Elements that are not neighbours must still be loaded or stored one by one. */
static double scattered_accesses(const struct studied_loop *studied, const struct workload *work)
{
    double accesses = work->operations[CLASS_LOAD] + work->operations[CLASS_STORE];
    double indirect = fmin(loop_observed(studied->loop, OBSERVED_INDIRECT_ACCESSES), accesses);

    return culprit_of(studied, CULPRIT_STRIDED)->skips_lines ? fmax(indirect, accesses / 2)
                                                             : indirect;
}

static void set_width(const struct studied_loop *studied, unsigned width, bool is_contiguous,
                      struct workload *work)
{
    double scattered = is_contiguous ? 0 : scattered_accesses(studied, work);

    if (width <= studied->width)
        return;
    /* Vector code takes both ways of a condition, under masks. */
    divide_instructions(work, lanes_of(studied, width) / lanes_of(studied, studied->width) /
                                  (studied->has_conditions ? BRANCHLESS_INSTRUCTIONS : 1));
    for (enum operation_class kind = CLASS_LOAD; kind < CLASS_COUNT; kind += OPERAND_WIDTHS) {
        work->operations[kind + width] += work->operations[kind + studied->width];
        work->operations[kind + studied->width] = 0;
    }
    work->operations[CLASS_LOAD] += scattered;
    work->operations[CLASS_INSTRUCTION] += 2 * scattered;
    work->operations[CLASS_VECTOR] += scattered;
}

static void vectorise(const struct studied_loop *studied, bool is_contiguous, struct workload *work)
{
    if (studied->is_vectorisable)
        set_width(studied, work->compilers_width, is_contiguous, work);
}

static void fuse(struct workload *work)
{
    for (unsigned width = 0; width < OPERAND_WIDTHS; width++) {
        double pairs =
            fmin(work->operations[CLASS_ADD + width], work->operations[CLASS_MULTIPLY + width]);

        work->operations[CLASS_ADD + width] -= pairs;
        work->operations[CLASS_MULTIPLY + width] -= pairs;
        work->operations[CLASS_FMA + width] += pairs;
        work->operations[CLASS_INSTRUCTION] -= pairs;
    }
    work->unrepeated_cycles *= 0.6;
}

static void halve_accesses(struct workload *work)
{
    for (enum operation_class kind = CLASS_LOAD; kind < CLASS_ADD; kind++) {
        work->operations[kind] /= 2;
        work->operations[CLASS_INSTRUCTION] -= work->operations[kind] / 2;
    }
}

/* Replaces that share of the FP instructions of the classes from `first` to before `end`. */
static void replace_by_multiplies(struct workload *work, enum operation_class first,
                                  enum operation_class end, double share, double multiplies)
{
    for (enum operation_class kind = first; kind < end; kind++) {
        double replaced = share * work->operations[kind];

        work->operations[CLASS_MULTIPLY + (kind - CLASS_ADD) % OPERAND_WIDTHS] +=
            multiplies * replaced;
        work->operations[CLASS_INSTRUCTION] += (multiplies - 1) * replaced;
        work->operations[kind] -= replaced;
    }
    work->unrepeated_cycles *= 1 - share / 2;
}

static void share_reciprocals(const struct studied_loop *studied, struct workload *work)
{
    replace_by_multiplies(work, CLASS_DIVIDE_32, CLASS_ROOT_32, studied->repeated_divisors, 1);
    for (enum chain_link link = LINK_DIVIDE_32; link <= LINK_DIVIDE_64; link++) {
        work->chain[LINK_MULTIPLY] += studied->repeated_divisors * work->chain[link];
        work->chain[link] *= 1 - studied->repeated_divisors;
    }
}

/* Algebra or an approximation with Newton steps can seldom remove them all. */
static void avoid_divides(struct workload *work)
{
    const double avoided_share = 0.6, multiplies = 3;

    replace_by_multiplies(work, CLASS_DIVIDE_32, CLASS_COUNT, avoided_share, multiplies);
}

/* By the two multiplications, shifts and additions that a compiler makes of a constant divisor. */
static void avoid_integer_divides(struct workload *work)
{
    const double instructions = 9;

    for (enum operation_class kind = CLASS_INTEGER_DIVIDE_32; kind < CLASS_LOAD; kind++) {
        work->operations[CLASS_INSTRUCTION] += instructions * work->operations[kind];
        work->operations[kind] = 0;
    }
    work->unrepeated_cycles *= 0.7;
}

/* A compiler that may reorder a sum keeps one partial sum for each lane. */
static void reorder_sum(const struct studied_loop *studied, struct workload *work)
{
    work->chain[LINK_STORED_VECTOR] = 0;
    if (studied->width == WIDTH_SCALAR_ONLY && studied->is_vectorisable)
        vectorise(studied, false, work);
    else
        shorten_chain(work, INTERLEAVED_CHAINS);
}

static void serve_from(struct workload *work, enum miss_pattern pattern, enum outer_level nearest)
{
    for (enum outer_level level = nearest + 1; level < OUTER_LEVEL_COUNT; level++) {
        work->lines[pattern][nearest] += work->lines[pattern][level];
        work->lines[pattern][level] = 0;
    }
}

static void block_for_l2(struct workload *work)
{
    double nearer = workload_lines(work, OUTER_L2);
    double farther = workload_lines(work, OUTER_L3) + workload_lines(work, OUTER_DRAM);

    if (farther > nearer)
        work->written_share[OUTER_L2] = work->written_share[OUTER_L3];
    for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++)
        serve_from(work, pattern, OUTER_L2);
}

/* Each line that is brought is used in full, so only that share is. Those that came from far away
 * only once still do, now with the pattern `to`. */
static void thin_out_misses(struct workload *work, enum miss_pattern from, enum miss_pattern to,
                            double share)
{
    double *lines = work->lines[from], before[OUTER_LEVEL_COUNT];
    double left = share * (lines[OUTER_L2] + lines[OUTER_L3] + lines[OUTER_DRAM]);

    memcpy(before, lines, sizeof(before));
    memset(lines, 0, sizeof(before));
    for (int level = OUTER_DRAM; level >= OUTER_L2; level--) {
        double kept = fmin(before[level], left);

        work->lines[to][level] += kept;
        left -= kept;
    }
}

static void use_whole_lines(const struct studied_loop *studied, enum miss_pattern pattern,
                            struct workload *work)
{
    const struct culprit *strided = culprit_of(studied, CULPRIT_STRIDED);
    double misses = 0, conflicts = loop_observed(studied->loop, OBSERVED_CONFLICT_MISSES);

    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++)
        misses += work->lines[MISS_STRIDED][level];
    /* Lines that stay in L1 from one pass to the next are used in full already. */
    double accesses = fmax(misses, studied->iterations);
    double needed = fmin(accesses * strided->size / LINE_BYTES, fmax(misses - conflicts, 0));
    thin_out_misses(work, MISS_STRIDED, pattern, misses > 0 ? needed / misses : 1);
    work->strided_stretch = sqrt(work->strided_stretch);
}

static void swap_loops(const struct studied_loop *studied, struct workload *work)
{
    use_whole_lines(studied, MISS_SEQUENTIAL, work);
    if (studied->has_reduction)
        memset(work->chain, 0, sizeof(work->chain));
    vectorise(studied, true, work);
}

static void pad_rows(const struct studied_loop *studied, struct workload *work)
{
    const struct culprit *strided = culprit_of(studied, CULPRIT_STRIDED);
    bool fits_l1 = (double)strided->run_length * LINE_BYTES < studied->model->capacity[0];

    work->strided_stretch = 1;
    work->lines[MISS_STRIDED][OUTER_L2] += work->lines[MISS_STRIDED][OUTER_L3];
    work->lines[MISS_STRIDED][OUTER_L3] = 0;
    if (fits_l1)
        use_whole_lines(studied, MISS_STRIDED, work);
}

static void split_structures(const struct studied_loop *studied, struct workload *work)
{
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++) {
        work->lines[MISS_SEQUENTIAL][level] =
            studied->line_use *
            (work->lines[MISS_SEQUENTIAL][level] + work->lines[MISS_STRIDED][level]);
        work->lines[MISS_STRIDED][level] = 0;
    }
    if (studied->width > WIDTH_SCALAR_ONLY)
        divide_instructions(work, 1 / fmax(share_kept_by_shuffles(studied), 1.0 / 16));
    vectorise(studied, true, work);
}

static void store_normally(const struct studied_loop *studied, struct workload *work)
{
    if ((double)culprit_of(studied, CULPRIT_STREAMED)->span > studied->model->capacity[0] / 2) {
        work->lines[MISS_SEQUENTIAL][OUTER_L2] +=
            work->operations[CLASS_STREAMED_BYTE] / LINE_BYTES;
        work->written_share[OUTER_L2] = fmax(work->written_share[OUTER_L2], 0.5);
    }
    work->operations[CLASS_STREAMED_BYTE] = 0;
}

static void sort_accesses(struct workload *work)
{
    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++) {
        work->lines[MISS_IRREGULAR][level] *= UNSORTED_SHARE;
        work->lines[MISS_SEQUENTIAL][level] += work->lines[MISS_IRREGULAR][level];
    }
}

static void inline_calls(struct workload *work)
{
    work->operations[CLASS_JUMP] = 0;
    divide_instructions(work, 1.5);
}

static void apply_to_core(const struct studied_loop *studied, enum remedy remedy,
                          struct workload *work)
{
    switch (remedy) {
    case REMEDY_VECTORISE:
        vectorise(studied, false, work);
        break;
    case REMEDY_WIDEN:
        set_width(studied, remedy_wider_width(studied), false, work);
        break;
    case REMEDY_FILL_LANES:
        divide_instructions(work, 1 / fmax(1 - studied->idle_lanes, 1.0 / 16));
        break;
    case REMEDY_FUSE:
        fuse(work);
        break;
    case REMEDY_KEEP_IN_REGISTERS:
        halve_accesses(work);
        break;
    case REMEDY_SHARE_RECIPROCAL:
        share_reciprocals(studied, work);
        break;
    case REMEDY_AVOID_DIVIDES:
        avoid_divides(work);
        break;
    case REMEDY_AVOID_INTEGER_DIVIDES:
        avoid_integer_divides(work);
        break;
    case REMEDY_REORDER_SUM:
    case REMEDY_KEEP_SUM_IN_REGISTER:
        reorder_sum(studied, work);
        break;
    case REMEDY_INTERLEAVE:
        shorten_chain(work, INTERLEAVED_CHAINS);
        break;
    case REMEDY_SPLIT_ITERATION:
        work->unrepeated_cycles /= INTERLEAVED_CHAINS;
        break;
    case REMEDY_INLINE:
        inline_calls(work);
        break;
    case REMEDY_AVOID_BRANCH:
        work->operations[CLASS_INSTRUCTION] *= BRANCHLESS_INSTRUCTIONS;
        work->branch_s *= LASTING_BRANCH_MISSES;
        break;
    case REMEDY_FLUSH_SUBNORMALS:
        work->subnormal_s = 0;
        break;
    default:
        break;
    }
}

static void apply_to_memory(const struct studied_loop *studied, enum remedy remedy,
                            struct workload *work)
{
    switch (remedy) {
    case REMEDY_BLOCK_FOR_L1:
        for (enum miss_pattern pattern = 0; pattern < MISS_PATTERN_COUNT; pattern++)
            work->lines[pattern][OUTER_L2] = 0;
        break;
    case REMEDY_BLOCK_FOR_L2:
        block_for_l2(work);
        break;
    case REMEDY_STORE_NORMALLY:
        store_normally(studied, work);
        break;
    case REMEDY_SWAP_LOOPS:
        swap_loops(studied, work);
        break;
    case REMEDY_PAD_ROWS:
        pad_rows(studied, work);
        break;
    case REMEDY_TILE:
        use_whole_lines(studied, MISS_STRIDED, work);
        break;
    case REMEDY_SPLIT_STRUCTURES:
        split_structures(studied, work);
        break;
    case REMEDY_OVERLAP_MISSES:
        work->interleaved_chains = INTERLEAVED_MISSES;
        shorten_chain(work, INTERLEAVED_MISSES);
        break;
    case REMEDY_IMPROVE_LOCALITY:
        sort_accesses(work);
        break;
    case REMEDY_PRIVATISE:
        work->operations[CLASS_ATOMIC] = work->chain[LINK_ATOMIC] = 0;
        work->sharing_s = 0;
        break;
    case REMEDY_SEPARATE_LINES:
        work->sharing_s = 0;
        break;
    default:
        break;
    }
}

static double speedup_to(const struct studied_loop *studied, const struct workload *after)
{
    double seconds = studied->loop->seconds, shortfall = seconds / studied->times.all;
    double lasting = shortfall > 1 ? pow(shortfall, LASTING_SHORTFALL) : shortfall;
    double relief = studied->times.all / workload_times(after, studied->model).all;

    /* A remedy that relieves no resource does nothing for the shortfall either. */
    return fmax(relief * pow(shortfall / lasting, fmin(relief - 1, 1)), 1);
}

static double speedup_at_width(const struct studied_loop *studied, enum remedy remedy,
                               unsigned width)
{
    struct workload after = studied->work;

    after.compilers_width = width;
    apply_to_core(studied, remedy, &after);
    apply_to_memory(studied, remedy, &after);
    return speedup_to(studied, &after);
}

/* Where there are 512-bit vectors, some compilers take them and others keep to 256 bits. */
double remedy_speedup(const struct studied_loop *studied, enum remedy remedy)
{
    unsigned widest = studied->model->widest;

    return sqrt(speedup_at_width(studied, remedy, MIN(widest, WIDTH_256_BITS)) *
                speedup_at_width(studied, remedy, widest));
}

unsigned remedy_wider_width(const struct studied_loop *studied)
{
    const double worthwhile = 1.15;
    unsigned best = studied->width;
    double best_speedup = 1;

    for (unsigned width = studied->width + 1; width <= studied->model->widest; width++) {
        struct workload after = studied->work;

        /* A core that splits such vectors in two gains little from them. */
        if (studied->model->operations[CLASS_FMA + width] >
            1.7 * studied->model->operations[CLASS_FMA + width - 1])
            break;
        set_width(studied, width, false, &after);
        if (speedup_to(studied, &after) > worthwhile * best_speedup) {
            best = width;
            best_speedup = speedup_to(studied, &after);
        }
    }
    return best;
}
