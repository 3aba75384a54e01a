/* One profiled run, from finding a collector to the exit status. */
#pragma once

#include "common/counters/request.h"
#include "common/wire/message.h"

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
    struct counter_request counters;
    uint32_t perf_interval_ms;        /* 0: the whole run */
    double start_after_s, duration_s; /* of the slice that is measured; 0 if not given */
    bool keep_artifacts;
    /* If set, nothing is stored or printed: this gets the report, and gives the exit status. */
    int (*inspect)(const struct run_report *report, const void *context);
    const void *inspect_context;
};

static inline bool plan_has_slice(const struct profile_plan *plan)
{
    return plan->start_after_s > 0 || plan->duration_s > 0;
}

/* How carm is to end. */
struct profile_ending {
    int status;
    int signal; /* to die of in place of exiting, or 0 */
};

struct profile_ending profiler_run(const struct profile_plan *plan);
