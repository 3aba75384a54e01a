/* The rates that price a loop's work on the machine of a run, with no gaps: where the benchmark has
 * not measured one, the roofs or a typical core stand in. Times are in seconds. */
#pragma once

#include "common/measurement/evidence.h"
#include "common/roofs/roof.h"

/* The levels that can serve a miss of L1. */
enum outer_level { OUTER_L2, OUTER_L3, OUTER_DRAM, OUTER_LEVEL_COUNT };

struct level_model {
    double latency, random_load, line_read, line_write, strided_line, page_strided_line;
};

struct machine_model {
    double cycle, instruction, taken_branch, gather_element;
    double integer_load, integer_store;
    double operations[CLASS_COUNT]; /* of one among many, for loads, stores, divides and FP */
    double links[LINK_COUNT];
    unsigned widest; /* the width of the widest vectors */
    bool has_separate_adders;
    struct level_model levels[OUTER_LEVEL_COUNT];
    double line_streamed, branch_miss, shared_line, shared_store;
    double subnormal_add, subnormal_multiply, subnormal_divide;
    double capacity[PRIVATE_LEVELS + 1]; /* bytes, of L1 to L3 */
    bool lacks_rates, has_doubtful_rates;
};

/* Returns whether the machine has been benchmarked at all. */
bool machine_model_make(const struct roofs *roofs, struct machine_model *model);

/* By how much a level's bandwidth for each thread is lower when `threads` stream at once. */
double machine_contention(const struct roofs *roofs, enum outer_level level, double threads);
