/* One profiled run, from finding a collector to the exit status. */
#pragma once

#include "common/model/aggregate.h"

/* carm itself failed, or a result was lost. */
enum { EXIT_CARM_FAILED = 125 };

struct profile_plan {
    char *const *command;
    const char *backend;
    enum aggregation aggregation;
    const char *app_name;
    const char *machine_name; /* NULL: named after the machine's hardware */
    const char *output_dir;   /* NULL: the default folder */
    const char *collector;    /* NULL: find or start one */
    bool merge_runs;
    bool keep_artifacts;
};

/* Returns the status for carm to exit with. */
int profiler_run(const struct profile_plan *plan);
