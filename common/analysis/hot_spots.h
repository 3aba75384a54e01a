/* Where in one function its samples fell. */
#pragma once

#include "common/run/run.h"

struct hot_spot {
    uint32_t address; /* in the function's file */
    const char *line; /* file:line, or empty; borrowed from the run */
    /* Of all the samples. The second leaves out those in the function that is called here. */
    double share, own_share;
};

struct hot_spots {
    struct hot_spot *items; /* by address, each once */
    size_t count;
    uint64_t samples;
    const char *path; /* of the function's file; borrowed; NULL without samples */
    /* An address at which an instruction starts, and that is not after the first spot. */
    uint32_t first_instruction;
};

/* Returns 0 or -ENOMEM; either way the caller frees `items`. */
int hot_spots_find(const struct run *run, const struct code_place *function, bool with_callees,
                   struct hot_spots *spots);
