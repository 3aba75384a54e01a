/* The JSON of an analysis, for carm report, the HTML report and the API alike. docs/api.md
 * describes it. Each function returns NULL when out of memory. */
#pragma once

#include "common/analysis/analysis.h"
#include "common/analysis/breakdown.h"
#include "common/analysis/comparison.h"
#include "common/analysis/scaling.h"
#include "common/points/call_tree.h"

/* All but the points: the run, the aggregation, the totals and the roof. The list "points" is
 * empty. `rows_problem` is that of opened_run_rows_problem. */
json_object *analysis_to_json(const struct analysis *analysis, const struct stored_run *run,
                              const char *rows_problem);

/* Appends one of the view's points to that list, and returns it borrowed. */
json_object *analysis_put_point(json_object *object, const struct analysis *analysis,
                                const struct analysed_point *analysed);

/* Any view of the run serves for `analysis`. */
json_object *breakdown_to_json(const struct breakdown *breakdown, const struct analysis *analysis);

json_object *comparison_to_json(const struct comparison *comparison);

json_object *scaling_to_json(const struct sized_run *runs, size_t run_count,
                             const struct scaling *scaling);

json_object *findings_to_json(const struct advice *advice);

json_object *call_totals_to_json(const struct call_totals *totals);

/* What each quality word means. */
json_object *quality_meanings_to_json(void);
