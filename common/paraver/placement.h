/* Where a burst lies among the roofs. */
#pragma once

#include "common/paraver/legend.h"
#include "common/paraver/trace.h"
#include "common/roofs/roof.h"

enum prv_level { PRV_L1, PRV_L2, PRV_L3, PRV_DRAM, PRV_LEVEL_COUNT };

struct prv_roofline {
    double peak_gflops;
    double gb_per_s[PRV_LEVEL_COUNT]; /* 0 for a level that was not measured */
};

/* The roof's usual ceilings; those of one of its threads if `per_thread`. */
struct prv_roofline prv_roofline_of(const struct roof *roof, bool per_thread);

/* The codes that Paraver gets. A level's is its index plus 1. */
enum { PRV_UNPLACED = 0, PRV_ABOVE_L1 = 6 };
enum { PRV_MEMORY_BOUND = 1, PRV_MIXED, PRV_COMPUTE_BOUND };
extern const struct prv_legend prv_roof_legend, prv_region_legend;

/* The lowest roof above the burst, as a code of prv_roof_legend, or PRV_UNPLACED. */
unsigned prv_roof_code(const struct prv_roofline *roofline, const struct prv_burst *burst);

/* A code of prv_region_legend, or PRV_UNPLACED when only FLOPs or only bytes were counted. It needs
 * the roofs of L1 and DRAM. */
unsigned prv_region_code(const struct prv_roofline *roofline, const struct prv_burst *burst);

/* The burst's performance over that of the level's roof, at most 1; 0 if it has no place. */
double prv_proximity(const struct prv_roofline *roofline, enum prv_level level,
                     const struct prv_burst *burst);
