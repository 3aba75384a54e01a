/* The routes of /api/v1, which docs/api.md describes. Any thread may run them. */
#pragma once

#include "daemon/collector/live_access.h"
#include "daemon/dashboard/api/state.h"

enum { BODY_LIMIT = 64 << 10, IMPORT_LIMIT = 64 << 20 }; /* bytes */

/* Returns the answer, or that of request_fail; NULL when out of memory. */
typedef json_object *api_handler(struct request *request);

api_handler api_about, api_status, api_machines, api_runs, api_import;      /* results.c */
api_handler api_points, api_breakdown, api_remove_run;                      /* run.c */
api_handler api_callers, api_listing;                                       /* code.c */
api_handler api_timeline;                                                   /* timeline.c */
api_handler api_comparison;                                                 /* comparison.c */
api_handler api_scaling;                                                    /* scaling.c */
api_handler api_settings, api_change_settings;                              /* settings.c */
api_handler api_job, api_start_job, api_cancel_job;                         /* jobs.c */
api_handler api_trace, api_trace_plot, api_trace_timeline, api_trace_burst; /* trace.c */
api_handler api_trace_roof, api_trace_export;                               /* trace_export.c */

/* From the parameters isa, threads and frequency_hz. */
struct roof_filter request_roof_filter(struct request *request);

/* NULL if the dashboard's trace can be queried; else the refusal to send. */
json_object *refuse_without_trace(struct request *request);

/* Likewise, and also if the request's filter is bad. */
json_object *read_trace_filter(struct request *request, struct prv_filter *filter);
