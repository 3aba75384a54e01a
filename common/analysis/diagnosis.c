#include "common/analysis/diagnosis.h"

#include <math.h>

/* A loop is explained if its resources together need this share of its time. */
#define EXPLAINED_SHARE_MIN 0.3

/* Without a window, nothing is known of its misses, chains and branches, so the counts alone must
 * explain more. */
#define UNOBSERVED_SHARE_MIN 0.6

/* A smaller gain is within the error of the prediction. */
#define GAIN_MIN 1.2

/* A loop that streams uses all of each line; one that skips every second element, half. */
#define STRIDED_USE_MAX 0.55

#define IDLE_LANES_MIN 0.4

#define CLOSE_CLAIM 0.75

#define BUSY_UNIT_SHARE 0.6
#define HIDDEN_MISS_WEIGHT 0.7

/* A core overlaps iterations better than the windows' model of one, so the latencies inside them
 * must clearly outlast every throughput. */
#define LATENCY_WEIGHT 0.5
#define CHAIN_WEIGHT 0.9

bool has_set_conflicts(const struct studied_loop *studied)
{
    const struct culprit *strided = culprit_of(studied, CULPRIT_STRIDED);
    const uint64_t many_lines = 8 * LINE_BYTES;
    double spacing = fmin((double)(strided->stride & -strided->stride), 4096);

    return strided->skips_lines && strided->stride % many_lines == 0 &&
           strided->run_length * spacing > studied->model->capacity[0];
}

static bool wastes_lines(const struct studied_loop *studied)
{
    return studied->line_use < STRIDED_USE_MAX && culprit_of(studied, CULPRIT_STRIDED)->stride > 0;
}

static struct loop_finding finding_of(const struct studied_loop *studied, enum cause cause,
                                      enum resource resource, enum remedy remedy)
{
    return (struct loop_finding){ cause, resource, remedy, remedy_speedup(studied, remedy) };
}

static struct loop_finding stride_finding(const struct studied_loop *studied)
{
    const struct culprit *strided = culprit_of(studied, CULPRIT_STRIDED);
    const uint64_t structure_bytes_max = 4 * LINE_BYTES;
    enum remedy remedy = REMEDY_TILE;

    if (strided->skips_lines && strided->suits_interchange)
        remedy = REMEDY_SWAP_LOOPS;
    else if (has_set_conflicts(studied) &&
             (double)strided->run_length * LINE_BYTES < studied->model->capacity[0])
        remedy = REMEDY_PAD_ROWS;
    else if (!strided->skips_lines || strided->stride <= structure_bytes_max)
        remedy = REMEDY_SPLIT_STRUCTURES;
    return finding_of(studied, CAUSE_STRIDED, RESOURCE_STRIDES, remedy);
}

/* Vectors for scalar code, or else fuller or wider ones. Its speedup is 1 if none would help. */
static struct loop_finding vector_finding(const struct studied_loop *studied,
                                          enum resource resource)
{
    if (studied->idle_lanes >= IDLE_LANES_MIN)
        return finding_of(studied, CAUSE_NARROW_VECTORS, resource, REMEDY_FILL_LANES);
    if (studied->width == 0)
        return finding_of(studied, CAUSE_SCALAR, resource,
                          studied->has_reduction && studied->is_vectorisable ? REMEDY_REORDER_SUM
                                                                             : REMEDY_VECTORISE);
    return finding_of(studied, CAUSE_NARROW_VECTORS, resource,
                      studied->is_vectorisable ? REMEDY_WIDEN : REMEDY_NONE);
}

static struct loop_finding chain_finding(const struct studied_loop *studied)
{
    enum remedy remedy = REMEDY_INTERLEAVE;

    if (studied->has_reduction)
        remedy = loop_observed(studied->loop, OBSERVED_CHAIN_IN_MEMORY) > studied->iterations / 2
                     ? REMEDY_KEEP_SUM_IN_REGISTER
                     : REMEDY_REORDER_SUM;
    return finding_of(studied, CAUSE_DEPENDENCY, RESOURCE_CHAIN, remedy);
}

static struct loop_finding latency_finding(const struct studied_loop *studied)
{
    bool chases = loop_observed(studied->loop, OBSERVED_DEPENDENT_MISSES) >
                      loop_observed(studied->loop, OBSERVED_IRREGULAR_MISSES) / 2 &&
                  studied->work.overlap < 3;

    return finding_of(studied, CAUSE_MEMORY_LATENCY, RESOURCE_IRREGULAR,
                      chases ? REMEDY_OVERLAP_MISSES : REMEDY_IMPROVE_LOCALITY);
}

static struct loop_finding level_finding(const struct studied_loop *studied, enum resource resource)
{
    const struct culprit *streamed = culprit_of(studied, CULPRIT_STREAMED);

    if (wastes_lines(studied))
        return stride_finding(studied);
    if (resource == RESOURCE_L2)
        return finding_of(studied, CAUSE_L2, resource, REMEDY_BLOCK_FOR_L1);
    if (resource == RESOURCE_DRAM && streamed->revisits &&
        (double)streamed->span < studied->model->capacity[1])
        return finding_of(studied, CAUSE_DRAM, resource, REMEDY_STORE_NORMALLY);
    return finding_of(studied, resource == RESOURCE_L3 ? CAUSE_L3 : CAUSE_DRAM, resource,
                      REMEDY_BLOCK_FOR_L2);
}

static struct loop_finding worthwhile_or_limit(struct loop_finding finding)
{
    if (finding.speedup < GAIN_MIN) {
        finding.remedy = REMEDY_NONE;
        finding.speedup = 1;
    }
    return finding;
}

static struct loop_finding instruction_finding(const struct studied_loop *studied)
{
    const double *counts = studied->work.operations;
    const double short_function = 40;
    bool is_short_function = studied->iterations == 0 &&
                             counts[CLASS_INSTRUCTION] < short_function * counts[CLASS_JUMP] &&
                             counts[CLASS_BRANCH] < counts[CLASS_JUMP];

    return worthwhile_or_limit(finding_of(studied, CAUSE_INSTRUCTIONS, RESOURCE_INSTRUCTIONS,
                                          is_short_function ? REMEDY_INLINE : REMEDY_NONE));
}

/* For a resource that vectors relieve. */
static struct loop_finding throughput_finding(const struct studied_loop *studied,
                                              enum resource resource)
{
    struct loop_finding vectors = vector_finding(studied, resource);
    bool has_fp = studied->fp_instructions > studied->work.operations[CLASS_INSTRUCTION] / 10;

    if (wastes_lines(studied) && studied->width > 0)
        return stride_finding(studied);
    if (resource == RESOURCE_L1 && vectors.remedy == REMEDY_WIDEN && vectors.speedup >= GAIN_MIN) {
        vectors.cause = CAUSE_L1;
        return vectors;
    }
    if (vectors.speedup >= GAIN_MIN)
        return vectors;
    if (resource == RESOURCE_L1)
        return worthwhile_or_limit(
            finding_of(studied, CAUSE_L1, resource, REMEDY_KEEP_IN_REGISTERS));
    if (resource == RESOURCE_ARITHMETIC)
        return worthwhile_or_limit(finding_of(studied, CAUSE_COMPUTE, resource, REMEDY_FUSE));
    if (resource == RESOURCE_LATENCY && has_fp)
        return finding_of(studied, CAUSE_DEPENDENCY, resource, REMEDY_SPLIT_ITERATION);
    return instruction_finding(studied);
}

static struct loop_finding divide_finding(const struct studied_loop *studied)
{
    const double *counts = studied->work.operations;
    const struct loop_finding shared =
        finding_of(studied, CAUSE_DIVIDE, RESOURCE_DIVIDER, REMEDY_SHARE_RECIPROCAL);

    if (counts[CLASS_INTEGER_DIVIDE_32] + counts[CLASS_INTEGER_DIVIDE_64] > studied->divisions / 2)
        return finding_of(studied, CAUSE_DIVIDE, RESOURCE_DIVIDER, REMEDY_AVOID_INTEGER_DIVIDES);
    if (shared.speedup >= GAIN_MIN)
        return shared;
    return finding_of(studied, CAUSE_DIVIDE, RESOURCE_DIVIDER, REMEDY_AVOID_DIVIDES);
}

static struct loop_finding finding_for(const struct studied_loop *studied, enum resource resource)
{
    const struct point_loop *loop = studied->loop;

    switch (resource) {
    case RESOURCE_DIVIDER:
        return divide_finding(studied);
    case RESOURCE_CHAIN:
        return chain_finding(studied);
    case RESOURCE_L2:
    case RESOURCE_L3:
    case RESOURCE_DRAM:
        return level_finding(studied, resource);
    case RESOURCE_STRIDES:
        return stride_finding(studied);
    case RESOURCE_IRREGULAR:
        return latency_finding(studied);
    case RESOURCE_BRANCHES:
        return finding_of(studied, CAUSE_BRANCHES, resource, REMEDY_AVOID_BRANCH);
    case RESOURCE_SUBNORMALS:
        return finding_of(studied, CAUSE_DENORMALS, resource, REMEDY_FLUSH_SUBNORMALS);
    case RESOURCE_SHARING:
        return finding_of(studied, CAUSE_SHARING, resource,
                          loop_observed(loop, OBSERVED_SAME_BYTE_STORES) >
                                  loop_observed(loop, OBSERVED_SHARED_STORES) / 2
                              ? REMEDY_PRIVATISE
                              : REMEDY_SEPARATE_LINES);
    default:
        return throughput_finding(studied, resource);
    }
}

/* A vector loop that has little else than its loads, its stores and the upkeep of the loop. */
static bool only_streams_through_l1(const struct studied_loop *studied)
{
    const double *of = studied->times.of;

    return studied->width > 0 && of[RESOURCE_L1] >= of[RESOURCE_ARITHMETIC] &&
           of[RESOURCE_L1] > of[RESOURCE_INSTRUCTIONS] / 3;
}

/* How strong a claim each resource has to be the limit. The levels past L1 wait in turn, so the
 * slowest of them claims the time of all. */
static void weigh_claims(const struct studied_loop *studied, double claims[RESOURCE_COUNT])
{
    const double *of = studied->times.of;
    enum resource slowest = RESOURCE_L2;

    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        claims[resource] = of[resource];
    for (enum resource resource = RESOURCE_L2; resource <= RESOURCE_IRREGULAR; resource++) {
        if (of[resource] > of[slowest])
            slowest = resource;
    }
    claims[slowest] = studied->times.memory;
    /* The counts are exact, while a prefetch can hide what a window saw miss. */
    if (fmax(of[RESOURCE_ARITHMETIC], of[RESOURCE_DIVIDER]) >
        BUSY_UNIT_SHARE * studied->loop->seconds)
        claims[slowest] *= HIDDEN_MISS_WEIGHT;
    claims[RESOURCE_CHAIN] *= studied->has_counter_chain ? 0 : CHAIN_WEIGHT;
    claims[RESOURCE_LATENCY] = LATENCY_WEIGHT * (of[RESOURCE_LATENCY] - of[RESOURCE_CHAIN]);
    /* Instructions are what every other resource is used through, so they give way in a close race.
     */
    claims[RESOURCE_INSTRUCTIONS] *= 0.7;
    if (only_streams_through_l1(studied))
        claims[RESOURCE_L1] = fmax(claims[RESOURCE_L1], of[RESOURCE_INSTRUCTIONS]);
}

static enum resource take_strongest(double claims[RESOURCE_COUNT], double *claim)
{
    enum resource strongest = 0;

    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (claims[resource] > claims[strongest])
            strongest = resource;
    }
    *claim = claims[strongest];
    claims[strongest] = 0;
    return strongest;
}

static bool is_explained(const struct studied_loop *studied)
{
    const struct observation *observation = &studied->loop->evidence.observation;
    bool is_observed =
        observation_knows(observation, GROUP_TRAFFIC) && observation_knows(observation, GROUP_FLOW);

    return studied->times.all >=
           (is_observed ? EXPLAINED_SHARE_MIN : UNOBSERVED_SHARE_MIN) * studied->loop->seconds;
}

static void add_if_worthwhile(struct diagnosis *diagnosis, struct loop_finding finding)
{
    for (size_t i = 0; i < diagnosis->count; i++) {
        if (diagnosis->findings[i].cause == finding.cause ||
            diagnosis->findings[i].remedy == finding.remedy)
            return;
        /* The reordered sum is the vectorised loop, and so is the swapped one. */
        if (finding.remedy == REMEDY_VECTORISE &&
            (diagnosis->findings[i].cause == CAUSE_DEPENDENCY ||
             diagnosis->findings[i].cause == CAUSE_STRIDED))
            return;
    }
    if (finding.speedup >= GAIN_MIN && diagnosis->count < LOOP_FINDINGS_MAX)
        diagnosis->findings[diagnosis->count++] = finding;
}

/* A loop that walks down columns is scalar, and sums in order, because it does. Swapping it with
 * the loop around it cures all of that at once. */
static bool stride_is_root_cause(const struct studied_loop *studied,
                                 const struct loop_finding *main)
{
    const struct loop_finding strided = stride_finding(studied);
    bool follows_from_stride = main->cause == CAUSE_SCALAR || main->cause == CAUSE_INSTRUCTIONS ||
                               main->cause == CAUSE_L1 || main->cause == CAUSE_L2 ||
                               (main->cause == CAUSE_DEPENDENCY && studied->has_reduction);

    return follows_from_stride && strided.remedy == REMEDY_SWAP_LOOPS &&
           strided.speedup >= fmax(main->speedup, GAIN_MIN);
}

/* In long scalar code, several resources are each a little busy, and none is at its limit. */
static bool is_at_no_limit(const struct studied_loop *studied, const struct loop_finding *finding)
{
    return finding->remedy == REMEDY_NONE && studied->width == 0 &&
           studied->times.of[finding->resource] < studied->loop->seconds / 2;
}

/* Of two resources that need about as long, one whose remedy would gain nothing is not the news. */
static void prefer_the_curable(struct diagnosis *diagnosis)
{
    const struct loop_finding main = diagnosis->findings[0];

    if (diagnosis->count != 2 || main.speedup >= GAIN_MIN || remedy_is_for_limit(main.remedy))
        return;
    diagnosis->findings[0] = diagnosis->findings[1];
    diagnosis->findings[1] = main;
}

void diagnose(const struct studied_loop *studied, struct diagnosis *diagnosis)
{
    double claims[RESOURCE_COUNT], strongest, claim;

    weigh_claims(studied, claims);
    enum resource limit = take_strongest(claims, &strongest);
    struct loop_finding main = finding_for(studied, limit);
    if (is_at_no_limit(studied, &main))
        main = instruction_finding(studied);
    *diagnosis = (struct diagnosis){ .findings = { main }, .count = 1 };
    if (!is_explained(studied)) {
        diagnosis->findings[0] =
            (struct loop_finding){ CAUSE_UNEXPLAINED, limit, REMEDY_NONE, NAN };
        return;
    }
    if (stride_is_root_cause(studied, &main)) {
        diagnosis->findings[0] = stride_finding(studied);
        add_if_worthwhile(diagnosis, main);
    }
    for (enum resource next = take_strongest(claims, &claim); claim > strongest / 3;
         next = take_strongest(claims, &claim)) {
        add_if_worthwhile(diagnosis, finding_for(studied, next));
        if (claim > CLOSE_CLAIM * strongest)
            prefer_the_curable(diagnosis);
    }
    add_if_worthwhile(diagnosis, vector_finding(studied, RESOURCE_COUNT));
}
