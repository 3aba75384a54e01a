/* Where in one function its samples fell. */
#pragma once

#include "common/run/call_graph.h"

struct hot_spot {
    uint32_t address; /* in the function's file */
    const char *line; /* file:line, or empty; borrowed from the graph */
    double share;     /* of the function's samples */
};

struct hot_spots {
    struct hot_spot *items; /* by address, each once */
    size_t count;
    uint64_t samples;
    const char *path; /* of the function's file; borrowed; NULL without samples */
};

/* `module` is the name of the function's file. Returns 0 or -ENOMEM; either way the caller frees
 * `items`. */
int hot_spots_find(const struct call_graph *graph, const char *function, const char *module,
                   struct hot_spots *spots);
