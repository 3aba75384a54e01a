/* The formats of carm report. */
#pragma once

#include "cli/formats/output.h"
#include "common/analysis/analysis.h"
#include "common/points/call_tree.h"
#include "common/store/catalog.h"
#include "common/store/opened_run.h"

struct report {
    struct opened_run *run;
    const struct stored_machine *machine;
    struct analysis analysis;
    struct ranking ranking;
    struct call_tree calls; /* empty unless the run has stacks, and the format shows them */
    const char *region;     /* that it is narrowed to, or NULL */
    size_t top;             /* how many points the text explains and a figure names */
    enum roofline_kind roofline;
    bool omits_source; /* from HTML */
};

/* Each of these writes a struct report. */
output_writer report_write_text, report_write_json, report_write_csv, report_write_html;

/* These write its call tree. */
output_writer callers_write_text, callers_write_json, callers_write_folded;

/* These need a point that point_is_plotted. */
output_writer report_write_svg, report_write_png, report_write_pdf;

/* The analysis with its ranked points. NULL when out of memory. */
json_object *report_to_json(const struct report *report);
