/* The sampled stacks as users think of them: from main, and with each OpenMP worker's work under
 * the function that opened its team. */
#pragma once

#include "common/run/call_graph.h"

enum { CALL_PATH_MAX = 512 };

struct call_step {
    const struct named_call *call;
    const char *call_line; /* in its caller, or empty */
};

/* The outermost step comes first. Returns 0 or -errno. */
typedef int call_path_visitor(const struct call_step *steps, size_t count, double samples,
                              void *context);

/* Visits each stack that has samples. Returns 0, -ENOMEM, or what `visit` failed with. */
int call_paths_visit(const struct call_graph *graph, call_path_visitor *visit, void *context);
