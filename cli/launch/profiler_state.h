/* What the parts of one profiled run share: profiler.c, and the collection, the execution and the
 * presentation that it calls. */
#pragma once

#include <string.h>

#include "cli/launch/child.h"
#include "cli/launch/only_timed.h"
#include "cli/launch/perf_command.h"
#include "cli/launch/room.h"

struct profiler {
    const struct profile_plan *plan;
    struct room room;
    char *workspace;
    struct child child;
    struct link link;
    struct perf_command perf;
    uint64_t start_ns;          /* monotonic; before anything was set up */
    struct command_times times; /* of the last pass */
    off_t input_start;          /* of stdin, or -1 if it cannot be read again */
    struct run_request request;
    struct run_closing closing;
    int exec_error;          /* -errno if the command could not be executed */
    bool is_left_for_import; /* the command has left no room for a collector */
    bool is_inspected;
    int inspection_result;
};

static inline bool profiler_uses_perf(const struct profiler *profiler)
{
    return strcmp(profiler->plan->backend, "perf") == 0;
}
