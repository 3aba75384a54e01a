/* Loads a trace, places it under a roof, and reports and exports it. */
#pragma once

#include "common/paraver/roof_choice.h"

enum trace_format { TRACE_FORMAT_TEXT, TRACE_FORMAT_JSON };

struct trace_plan {
    const char *trace_path, *window_path, *results_dir;
    struct prv_roof_request roof;
    bool only_painted, exports;
    enum trace_format format;
    double from_s, to_s, min_intensity, min_duration_us; /* NaN: the default */
    bool shows_progress;
};

/* Returns 0 or -errno, and logs. */
int trace_analysis_run(const struct trace_plan *plan);
