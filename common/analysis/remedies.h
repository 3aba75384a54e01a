/* What a loop's work would be after each remedy. */
#pragma once

#include "common/analysis/workload.h"

enum remedy {
    REMEDY_NONE, /* that the analysis can price */
    REMEDY_VECTORISE,
    REMEDY_WIDEN,
    REMEDY_FILL_LANES,
    REMEDY_FUSE,
    REMEDY_KEEP_IN_REGISTERS,
    REMEDY_SHARE_RECIPROCAL,
    REMEDY_AVOID_DIVIDES,
    REMEDY_AVOID_INTEGER_DIVIDES,
    REMEDY_REORDER_SUM,
    REMEDY_KEEP_SUM_IN_REGISTER,
    REMEDY_INTERLEAVE,
    REMEDY_SPLIT_ITERATION,
    REMEDY_INLINE,
    REMEDY_AVOID_BRANCH,
    REMEDY_FLUSH_SUBNORMALS,
    REMEDY_BLOCK_FOR_L1,
    REMEDY_BLOCK_FOR_L2,
    REMEDY_STORE_NORMALLY,
    REMEDY_SWAP_LOOPS,
    REMEDY_PAD_ROWS,
    REMEDY_TILE,
    REMEDY_SPLIT_STRUCTURES,
    REMEDY_OVERLAP_MISSES,
    REMEDY_IMPROVE_LOCALITY,
    REMEDY_SEPARATE_LINES,
    REMEDY_PRIVATISE,
    REMEDY_COUNT
};

/* Whether it is for a loop that does all that its resource allows, so that only less work helps. */
static inline bool remedy_is_for_limit(enum remedy remedy)
{
    return remedy == REMEDY_NONE || remedy == REMEDY_BLOCK_FOR_L1 || remedy == REMEDY_BLOCK_FOR_L2;
}

/* A loop, with what its evidence says about the changes that it allows. */
struct studied_loop {
    const struct point_loop *loop;
    const struct machine_model *model;
    struct workload work;
    struct resource_times times;
    double iterations; /* 0 outside loops */
    double fp_instructions;
    unsigned width;                      /* of most of those */
    double idle_lanes;                   /* their share */
    double line_use;                     /* of the lines that its regular misses bring */
    double divisions, repeated_divisors; /* the second is a share of the first */
    bool has_counter_chain;              /* its longest chain only counts the iterations */
    bool has_reduction;                  /* that chain is a sum that could be reordered */
    bool has_conditions, has_indirect_accesses;
    bool is_vectorisable;
};

void study_loop(const struct point_loop *loop, const struct machine_model *model,
                const double contention[OUTER_LEVEL_COUNT], double threads,
                struct studied_loop *studied);

static inline const struct culprit *culprit_of(const struct studied_loop *studied,
                                               enum culprit_kind kind)
{
    return &studied->loop->evidence.observation.culprits[kind];
}

/* By how much the loop would be faster, when the next resource limits it. At least 1. */
double remedy_speedup(const struct studied_loop *studied, enum remedy remedy);

/* The width that REMEDY_WIDEN goes to: the narrowest that gives about all the gain. */
unsigned remedy_wider_width(const struct studied_loop *studied);
