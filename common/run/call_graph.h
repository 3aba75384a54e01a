/* The sampled call stacks of all of a run's threads, with their names. */
#pragma once

#include <stddef.h>

#include "common/measurement/call.h"

#define NO_CALLER UINT32_MAX

/* One address on one stack. Its strings are owned, and none is NULL. */
struct named_call {
    uint32_t caller; /* an earlier one's index, or NO_CALLER */
    enum call_kind kind;
    uint64_t samples; /* that ended here */
    uint32_t address; /* in its file */
    char *function;
    char *path; /* of its file; empty for a site that stands in for others */
    char *line; /* file:line, or empty */
};

/* Zeroed when empty. */
struct call_graph {
    struct named_call *calls;
    size_t count;
};

/* Copies its strings, of which NULL ones become empty. Returns 0; -EBADMSG if its caller is no
 * earlier one; or -ENOMEM. */
int call_graph_add(struct call_graph *graph, const struct named_call *call);

void call_graph_clear(struct call_graph *graph);
