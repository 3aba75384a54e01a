#include "common/analysis/loop_words.h"

#include <inttypes.h>
#include <math.h>

#include "common/console/units.h"

static const char *const level_names[OUTER_LEVEL_COUNT] = { "L2", "L3", "DRAM" };
static const char *const width_names[OPERAND_WIDTHS] = { "scalar", "128-bit", "256-bit",
                                                         "512-bit" };

static const char *const remedies[REMEDY_COUNT] = {
    [REMEDY_VECTORISE] =
        "Vectorise it: build with -O3 -march=native, mark pointers restrict or put "
        "'#pragma omp simd' on the loop, and ask the compiler what stops it "
        "(-fopt-info-vec-missed).",
    [REMEDY_FILL_LANES] =
        "Pack the active elements together before the loop, or sort them, so that "
        "each vector is either full or skipped.",
    [REMEDY_FUSE] = "Let the compiler fuse multiplications and additions: build with -march=native "
                    "-ffp-contract=fast.",
    [REMEDY_KEEP_IN_REGISTERS] =
        "Keep values in registers: unroll and jam outer loops, fuse loops that "
        "read the same data, and mark pointers restrict. The gain is for half "
        "the loads and stores.",
    [REMEDY_SHARE_RECIPROCAL] =
        "Compute the divisor's reciprocal once and multiply by that, or let the compiler do so "
        "with -freciprocal-math. The last digits may change.",
    [REMEDY_AVOID_INTEGER_DIVIDES] =
        "Make the divisor a constant or a power of two, keep a running "
        "index in place of % and /, or precompute a multiplier.",
    [REMEDY_REORDER_SUM] =
        "Let the sum be reordered: put '#pragma omp simd reduction' on the loop and "
        "build with -fopenmp-simd, or keep several partial sums. The last digits may "
        "change.",
    [REMEDY_KEEP_SUM_IN_REGISTER] =
        "Sum into a local variable and store it after the loop. Then let the "
        "sum be reordered, with '#pragma omp simd reduction'.",
    [REMEDY_INTERLEAVE] =
        "Each iteration needs the last one's result. Work on several independent "
        "problems, rows or colours in one loop, and move what you can off the chain. "
        "The gain is for four chains at once.",
    [REMEDY_SPLIT_ITERATION] =
        "Interleave the work of several iterations by hand, or shorten the chain, "
        "as Estrin's scheme does for a polynomial.",
    [REMEDY_INLINE] =
        "Let the compiler inline it: define it in a header or build with -flto, and avoid "
        "virtual calls in hot loops.",
    [REMEDY_BLOCK_FOR_L1] =
        "Only fewer lines from L2 help. Block the loops so that the data they reuse "
        "fits in L1, or fuse loops over the same arrays. The gain is for data that "
        "comes from L1.",
    [REMEDY_BLOCK_FOR_L2] =
        "Only moving fewer bytes helps: block or fuse the passes over these arrays, "
        "or use smaller types. The gain is for data that comes from L2, and needs "
        "that much reuse.",
    [REMEDY_STORE_NORMALLY] =
        "Use ordinary stores. Streaming stores pay only for data that is larger "
        "than the caches.",
    [REMEDY_SWAP_LOOPS] =
        "Swap this loop with the one around it, which walks the same data in order.",
    [REMEDY_PAD_ROWS] =
        "Pad each row by one cache line, so that the stride is no multiple of a large "
        "power of two.",
    [REMEDY_TILE] =
        "Transpose that array, or tile the loops so that each line is used in full before it "
        "is evicted.",
    [REMEDY_SPLIT_STRUCTURES] =
        "Store the elements that this loop uses side by side: turn the array of "
        "structures into a structure of arrays.",
    [REMEDY_OVERLAP_MISSES] =
        "Follow several independent chains in one loop, so that their misses "
        "overlap; the gain is for eight. Laying the data out in the order of its "
        "use gains more.",
    [REMEDY_PRIVATISE] =
        "Let each thread accumulate in a variable of its own, and combine those after "
        "the loop, as a reduction clause does.",
};

const char *loop_words_remedy(const struct studied_loop *studied,
                              const struct loop_finding *finding)
{
    const struct observation *observation = &studied->loop->evidence.observation;

    if (finding->cause == CAUSE_UNEXPLAINED && !observation_knows(observation, GROUP_FLOW))
        return "Profile a run in which it takes longer, so that a window sees its addresses, "
               "chains and "
               "branches.";
    if (finding->cause == CAUSE_SCALAR && studied->has_indirect_accesses)
        return "Vectorise it with gathers, which a compiler seldom does unasked: put '#pragma omp "
               "simd' on the loop, with a reduction clause for any sums, and build with -O3 "
               "-march=native -fopenmp-simd. First make sure that no two iterations store to one "
               "place.";
    if (finding->cause == CAUSE_SCALAR && studied->has_conditions)
        return "Vectorise it: write its conditions as selections (x = c ? a : b), put '#pragma omp "
               "simd' on the loop, with a reduction clause for any sums, and build with -O3 "
               "-march=native -fopenmp-simd -fno-math-errno -fno-trapping-math.";
    if (finding->remedy == REMEDY_WIDEN)
        return remedy_wider_width(studied) == OPERAND_WIDTHS - 1
                   ? "Use 512-bit vectors: build with -march=native -mprefer-vector-width=512."
                   : "Use 256-bit vectors: build with -march=native.";
    if (finding->remedy == REMEDY_NONE && finding->cause == CAUSE_COMPUTE)
        return "It is at the limit of the arithmetic units. Only fewer FLOPs or a lower precision "
               "help.";
    if (finding->remedy == REMEDY_NONE && finding->cause == CAUSE_L1)
        return "It is at the limit of L1. Only fewer loads and stores, or smaller types, help.";
    return remedies[finding->remedy] ? remedies[finding->remedy]
                                     : cause_texts[finding->cause].remedy;
}

static double percent_of_time(const struct studied_loop *studied, double seconds)
{
    return fmin(100 * seconds / studied->loop->seconds, 100);
}

static double percent_for(const struct studied_loop *studied, enum resource resource)
{
    return percent_of_time(studied, studied->times.of[resource]);
}

/* "the load 'movsd (%rax), %xmm0' at solve.c:12" */
static void name_culprit(FILE *out, const char *kind, const struct culprit *culprit)
{
    if (!kind)
        kind = culprit->is_store ? "The store" : "The load";
    fprintf(out, "%s '%s' at ", kind, culprit->text);
    if (*culprit->source)
        fputs(culprit->source, out);
    else
        fprintf(out, "0x%" PRIx32, culprit->address);
}

static void tell_rate(FILE *out, const struct studied_loop *studied, double count, const char *one,
                      const char *several)
{
    if (!(studied->iterations > 0))
        fprintf(out, "its %s", several);
    else if (fabs(count / studied->iterations - 1) < 0.005)
        fprintf(out, "1 %s an iteration", one);
    else
        fprintf(out, "%.3g %s an iteration", count / studied->iterations, several);
}

static void tell_throughput(FILE *out, const struct studied_loop *studied, enum resource resource)
{
    const struct workload *work = &studied->work;

    if (resource == RESOURCE_ARITHMETIC) {
        fprintf(out,
                "Its %s arithmetic takes %.0f%% of its time at the core's peak for that width.",
                width_names[studied->width], percent_for(studied, resource));
    } else if (resource == RESOURCE_L1) {
        fprintf(out, "L1 needs %.0f%% of its time for ", percent_for(studied, resource));
        tell_rate(out, studied,
                  workload_count(work, CLASS_LOAD) + workload_count(work, CLASS_STORE),
                  "load or store", "loads and stores");
        fputc('.', out);
    } else if (resource == RESOURCE_LATENCY) {
        fprintf(out,
                "The chains inside an iteration are too long for the core to overlap, and take "
                "%.0f%% of its time.",
                percent_for(studied, resource));
    } else {
        fputs("It runs ", out);
        if (studied->iterations > 0) {
            tell_rate(out, studied, work->operations[CLASS_INSTRUCTION], "instruction",
                      "instructions");
            fputs(", and ", out);
        }
        fprintf(out, "%.2g instructions a cycle, where the core can run %.2g.",
                work->operations[CLASS_INSTRUCTION] * studied->model->cycle /
                    studied->loop->seconds,
                studied->model->cycle / studied->model->instruction);
        if (work->operations[CLASS_GATHERED_ELEMENT] > work->operations[CLASS_INSTRUCTION] / 10)
            fputs(" Its gathers count for each element.", out);
    }
}

/* Returns whether it had anything to say. */
static bool tell_vectors(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding)
{
    if (finding->remedy == REMEDY_FILL_LANES)
        fprintf(out, "Masks leave only %.0f%% of its vectors' lanes active.",
                100 * (1 - studied->idle_lanes));
    else if (finding->cause == CAUSE_SCALAR)
        fprintf(out, "%.0f%% of its FP instructions are scalar, and %s.",
                100 * workload_fp_instructions(&studied->work, 0) / studied->fp_instructions,
                studied->has_reduction ? "its iterations add to a sum"
                                       : "no recurrence was seen in it");
    else if (finding->remedy == REMEDY_WIDEN)
        fprintf(out, "It uses %s vectors, and %s ones are faster on this machine.",
                width_names[studied->width], width_names[remedy_wider_width(studied)]);
    else
        return false;
    return true;
}

static void tell_divides(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding)
{
    const struct workload *work = &studied->work;
    double roots = workload_count(work, CLASS_ROOT_32) + workload_count(work, CLASS_ROOT_64);

    fprintf(out, "The divider is busy for %.0f%% of its time, with ",
            percent_for(studied, RESOURCE_DIVIDER));
    if (finding->remedy == REMEDY_AVOID_INTEGER_DIVIDES)
        tell_rate(out, studied, studied->divisions, "integer division", "integer divisions");
    else if (roots < studied->divisions / 100)
        tell_rate(out, studied, studied->divisions, "division", "divisions");
    else if (studied->divisions < roots / 100)
        tell_rate(out, studied, roots, "square root", "square roots");
    else
        tell_rate(out, studied, studied->divisions + roots, "division or root",
                  "divisions and square roots");
    fputc('.', out);
    if (studied->repeated_divisors >= 0.1)
        fprintf(out, " %.0f%% of the divisions repeat a divisor.",
                100 * studied->repeated_divisors);
}

static void tell_chain(FILE *out, const struct studied_loop *studied)
{
    bool is_in_memory =
        loop_observed(studied->loop, OBSERVED_CHAIN_IN_MEMORY) > studied->iterations / 2;

    fprintf(out, "Each %s waits for the last%s%s. ", studied->iterations > 0 ? "iteration" : "call",
            studied->has_reduction ? " one's partial sum" : "",
            is_in_memory ? ", through memory" : "");
    name_culprit(out, "The chain", culprit_of(studied, CULPRIT_CHAIN));
    fprintf(out, " takes %.0f%% of its time", percent_for(studied, RESOURCE_CHAIN));
    if (studied->iterations > 0) {
        fputs(", at ", out);
        tell_rate(out, studied, studied->times.of[RESOURCE_CHAIN] / studied->model->cycle, "cycle",
                  "cycles");
    }
    fputc('.', out);
}

/* The distance that half of the reuses past `nearest` bytes are within. 0 if they went too far for
 * a window to see. */
static double working_set(const struct point_loop *loop, double nearest)
{
    unsigned first = distance_bucket((uint64_t)nearest);
    double left = loop_observed(loop, OBSERVED_UNPLACED) / 2;

    for (unsigned bucket = first; bucket < DISTANCE_BUCKETS; bucket++)
        left += loop_observed(loop, OBSERVED_DISTANCES + bucket) / 2;
    for (unsigned bucket = first; bucket < DISTANCE_BUCKETS - 1; bucket++) {
        left -= loop_observed(loop, OBSERVED_DISTANCES + bucket);
        if (left < 0)
            return sqrt(distance_bucket_start(bucket) * distance_bucket_start(bucket + 1));
    }
    return 0;
}

/* To two digits, which is more than a bucket knows. */
static struct size_text rough_size(double bytes)
{
    double unit = exp2(floor(log2(fmax(bytes, 8))) - 3);

    return size_format((uint64_t)(round(bytes / unit) * unit));
}

static void tell_level(FILE *out, const struct studied_loop *studied,
                       const struct loop_finding *finding)
{
    enum outer_level level = finding->resource - RESOURCE_L2;
    const double *capacity = studied->model->capacity;
    double reuse = working_set(studied->loop, capacity[level != OUTER_L2]);

    if (finding->remedy == REMEDY_STORE_NORMALLY) {
        name_culprit(out, "The streaming store", culprit_of(studied, CULPRIT_STREAMED));
        fprintf(out, " sends the same %s to DRAM again and again, which takes %.0f%% of its time.",
                rough_size((double)culprit_of(studied, CULPRIT_STREAMED)->span).text,
                percent_for(studied, RESOURCE_DRAM));
        return;
    }
    fprintf(out,
            "It is at the limit of %s. The lines that miss L1 take %.0f%% of its time at their "
            "levels' bandwidths. ",
            level_names[level], percent_of_time(studied, studied->times.memory));
    if (level == OUTER_DRAM && reuse > 0 && reuse < capacity[PRIVATE_LEVELS])
        fprintf(out,
                "A thread's working set is about %s, but its rate shows that other work takes L3's "
                "room.",
                rough_size(reuse).text);
    else if (level == OUTER_DRAM && reuse > 0)
        fprintf(out, "A thread's working set is about %s, and L3 holds %s.", rough_size(reuse).text,
                rough_size(capacity[PRIVATE_LEVELS]).text);
    else if (reuse > 0)
        fprintf(out, "A thread's working set is about %s, and %s holds %s.", rough_size(reuse).text,
                level == OUTER_L2 ? "L1" : "L2", rough_size(capacity[level != OUTER_L2]).text);
    else
        fprintf(out, "A thread's working set is too large for a window to see, and L3 holds %s.",
                rough_size(capacity[PRIVATE_LEVELS]).text);
}

static enum outer_level busiest_level(const struct studied_loop *studied, enum miss_pattern pattern)
{
    const double *lines = studied->work.lines[pattern];
    const struct level_model *levels = studied->model->levels;
    enum outer_level busiest = OUTER_L2;

    for (enum outer_level level = 0; level < OUTER_LEVEL_COUNT; level++) {
        if (lines[level] * levels[level].random_load > lines[busiest] * levels[busiest].random_load)
            busiest = level;
    }
    return busiest;
}

/* The share that they were stretched to is no measurement, so it is not told. */
static void tell_cost_of_misses(FILE *out, const struct studied_loop *studied, double seconds,
                                double stretch)
{
    const double notable_stretch = 1.3;

    fprintf(out, "take %.0f%% of its time",
            percent_of_time(studied, stretch < notable_stretch ? seconds : seconds / stretch));
    fputs(stretch < notable_stretch ? "."
                                    : " at the benchmark's rate, and misses of the TLB or "
                                      "conflicts probably much of the rest.",
          out);
}

static void tell_stride(FILE *out, const struct studied_loop *studied,
                        const struct loop_finding *finding)
{
    const struct culprit *strided = culprit_of(studied, CULPRIT_STRIDED);

    name_culprit(out, NULL, strided);
    fprintf(out, " has a stride of %" PRIu64 " bytes", strided->stride);
    if (finding->remedy == REMEDY_SPLIT_STRUCTURES)
        fprintf(out, ", and the loop uses %.0f%% of each line that it brings.",
                100 * studied->line_use);
    else
        fprintf(out, ", so it takes %" PRIu32 " bytes from each line.", strided->size);
    if (has_set_conflicts(studied))
        fprintf(out, " Its %" PRIu32 " lines fall into a few cache sets, and conflict there.",
                strided->run_length);
    if (percent_of_time(studied, studied->times.memory) >= 10) {
        fprintf(out, " Lines from %s ",
                level_names[busiest_level(studied,
                                          strided->skips_lines ? MISS_STRIDED : MISS_SEQUENTIAL)]);
        tell_cost_of_misses(out, studied, studied->times.memory, studied->work.strided_stretch);
    }
    if (finding->remedy == REMEDY_SWAP_LOOPS && studied->width == 0 && studied->is_vectorisable)
        fprintf(out, " The stride also keeps the loop scalar%s.",
                studied->has_reduction ? ", and makes it a chain of additions" : "");
}

static void tell_latency(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding)
{
    const struct culprit *irregular = culprit_of(studied, CULPRIT_IRREGULAR);
    enum outer_level level = busiest_level(studied, MISS_IRREGULAR);

    name_culprit(out, NULL, irregular);
    fputs(" jumps about", out);
    /* A window sees only a part of a large span. */
    if ((double)irregular->span > studied->model->capacity[level != OUTER_L2])
        fprintf(out, " in %s", rough_size((double)irregular->span).text);
    fprintf(out, " with no regular stride, and misses to %s. ", level_names[level]);
    if (finding->remedy == REMEDY_OVERLAP_MISSES)
        fputs("Each miss waits for the last, and they ", out);
    else
        fputs("Its misses overlap, and still ", out);
    tell_cost_of_misses(out, studied, studied->times.of[RESOURCE_IRREGULAR],
                        studied->work.irregular_stretch);
}

static void tell_branches(FILE *out, const struct studied_loop *studied)
{
    fprintf(out,
            "A simulated predictor misses %.0f%% of its branches, which costs %.0f%% of its time. ",
            fmin(100 * loop_observed(studied->loop, OBSERVED_BRANCH_MISSES) /
                     studied->work.operations[CLASS_BRANCH],
                 100),
            percent_for(studied, RESOURCE_BRANCHES));
    name_culprit(out, "The worst is", culprit_of(studied, CULPRIT_BRANCH));
    fputc('.', out);
}

static void tell_subnormals(FILE *out, const struct studied_loop *studied)
{
    double count = 0;

    for (enum observed kind = OBSERVED_SUBNORMAL_ADDS; kind <= OBSERVED_SUBNORMAL_DIVIDES; kind++)
        count += loop_observed(studied->loop, kind);
    fprintf(
        out,
        "%.0f%% of its FP instructions have a subnormal operand, which costs %.0f%% of its time.",
        fmin(100 * count / studied->fp_instructions, 100),
        percent_for(studied, RESOURCE_SUBNORMALS));
}

static void tell_sharing(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding)
{
    name_culprit(out, NULL, culprit_of(studied, CULPRIT_SHARED));
    fprintf(out, " writes %s. Moving those lines between cores takes %.0f%% of its time.",
            finding->remedy == REMEDY_PRIVATISE
                ? "the same bytes as other threads"
                : "lines in which other threads write other bytes (false sharing)",
            percent_for(studied, RESOURCE_SHARING));
}

static void tell_what_is_ruled_out(FILE *out, const struct studied_loop *studied)
{
    const struct observation *observation = &studied->loop->evidence.observation;
    const double *of = studied->times.of;

    fprintf(out,
            "Ruled out, with the share of its time that each needs: instructions (%.0f%%), "
            "arithmetic (%.0f%%), divisions (%.0f%%), L1 (%.0f%%)",
            percent_for(studied, RESOURCE_INSTRUCTIONS), percent_for(studied, RESOURCE_ARITHMETIC),
            percent_for(studied, RESOURCE_DIVIDER), percent_for(studied, RESOURCE_L1));
    if (observation_knows(observation, GROUP_TRAFFIC))
        fprintf(out, ", cache misses (%.0f%%)", percent_of_time(studied, studied->times.memory));
    if (observation_knows(observation, GROUP_FLOW))
        fprintf(out, ", chains (%.0f%%), branches (%.0f%%), subnormals and shared lines (%.0f%%).",
                percent_for(studied, RESOURCE_LATENCY), percent_for(studied, RESOURCE_BRANCHES),
                percent_of_time(studied, of[RESOURCE_SUBNORMALS] + of[RESOURCE_SHARING]));
    else
        fputs(". No window saw enough of it to tell more.", out);
}

void loop_words_evidence(FILE *out, const struct studied_loop *studied,
                         const struct loop_finding *finding)
{
    if (finding->cause == CAUSE_UNEXPLAINED) {
        tell_what_is_ruled_out(out, studied);
        return;
    }
    switch (finding->resource) {
    case RESOURCE_DIVIDER:
        tell_divides(out, studied, finding);
        break;
    case RESOURCE_CHAIN:
        tell_chain(out, studied);
        break;
    case RESOURCE_L2:
    case RESOURCE_L3:
    case RESOURCE_DRAM:
        tell_level(out, studied, finding);
        break;
    case RESOURCE_STRIDES:
        tell_stride(out, studied, finding);
        break;
    case RESOURCE_IRREGULAR:
        tell_latency(out, studied, finding);
        break;
    case RESOURCE_BRANCHES:
        tell_branches(out, studied);
        break;
    case RESOURCE_SUBNORMALS:
        tell_subnormals(out, studied);
        break;
    case RESOURCE_SHARING:
        tell_sharing(out, studied, finding);
        break;
    case RESOURCE_COUNT:
        tell_vectors(out, studied, finding);
        break;
    default:
        if (tell_vectors(out, studied, finding))
            fputc(' ', out);
        tell_throughput(out, studied, finding->resource);
    }
}
