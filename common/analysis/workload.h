/* A loop's work, and the time that each resource of a core would need for it alone. Counts and
 * times are sums over the loop's threads. */
#pragma once

#include "common/analysis/machine_model.h"
#include "common/points/loops.h"

struct workload {
    double operations[CLASS_COUNT];
    double chain[LINK_COUNT], unrepeated_cycles;

    /* Lines that missed L1, by the level that served them. */
    double lines[MISS_PATTERN_COUNT][OUTER_LEVEL_COUNT];
    double written_share[OUTER_LEVEL_COUNT];
    double contention[OUTER_LEVEL_COUNT];
    bool strides_cross_pages;
    bool jumps_stay_near; /* so that it is the streams beside them which come from DRAM */
    /* The benchmark's strides and random loads do not miss the TLB or a set as often as some
     * programs do. These say by how much the loop's are taken to be slower. */
    double strided_stretch, irregular_stretch;
    double overlap;            /* how many irregular misses can be under way at once */
    double interleaved_chains; /* of such misses; 1 until a remedy */

    /* Windows cannot tell how much of these is paid, so they are cut to the time that is left. */
    double branch_s, subnormal_s, sharing_s;

    unsigned compilers_width; /* that a remedy would vectorise it to */
};

enum resource {
    RESOURCE_INSTRUCTIONS,
    RESOURCE_ARITHMETIC,
    RESOURCE_DIVIDER,
    RESOURCE_L1,
    RESOURCE_CHAIN,   /* from iteration to iteration */
    RESOURCE_LATENCY, /* that, and the chains inside an iteration that others cannot hide */
    RESOURCE_L2,      /* these three follow enum outer_level */
    RESOURCE_L3,
    RESOURCE_DRAM,
    RESOURCE_STRIDES,
    RESOURCE_IRREGULAR,
    RESOURCE_BRANCHES,
    RESOURCE_SUBNORMALS,
    RESOURCE_SHARING,
    RESOURCE_COUNT
};

struct resource_times {
    double of[RESOURCE_COUNT];
    double memory; /* of all levels past L1 together */
    double all;    /* with the overlap that a core achieves */
};

/* A loop's observed count. */
static inline double loop_observed(const struct point_loop *loop, enum observed observed)
{
    return loop->evidence.observation.values[observed] *
           (double)instructions_of(loop->evidence.operations);
}

/* `threads` ran on a host at once. The loop's measured time settles what its windows leave open. */
void workload_make(const struct point_loop *loop, const struct machine_model *model,
                   const double contention[OUTER_LEVEL_COUNT], double threads,
                   struct workload *work);

struct resource_times workload_times(const struct workload *work,
                                     const struct machine_model *model);

/* Over all widths. */
double workload_count(const struct workload *work, enum operation_class first_of_widths);
double workload_fp_instructions(const struct workload *work, unsigned width);

/* That a level served, whatever their pattern. */
double workload_lines(const struct workload *work, enum outer_level level);

/* The lines that missed L1, L2 and L3, by their distances alone where those are known. */
void workload_misses(const struct point_loop *loop, const struct machine_model *model,
                     const struct workload *work, double threads, double misses[OUTER_LEVEL_COUNT]);
