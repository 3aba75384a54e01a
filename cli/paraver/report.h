/* Prints what carm paraver found, on stdout. */
#pragma once

#include "common/paraver/export.h"
#include "common/paraver/query/groups.h"
#include "common/paraver/roof_choice.h"

struct trace_report {
    struct prv_trace *trace;
    struct prv_window *window; /* may be NULL */
    struct prv_index *index;
    struct prv_filter filter;
    struct prv_groups groups;
    struct prv_roof_choice choice;
    struct prv_exported exported;
    struct prv_messages messages;
};

void trace_report_print_text(const struct trace_report *report);

/* Returns 0 or -errno. */
int trace_report_print_json(const struct trace_report *report);
