/* A trace and the answers to queries, as docs/paraver.md describes their JSON. A missing value is
 * left out. Each function returns an object for the caller to free, or NULL without memory. */
#pragma once

#include "common/files/json.h"
#include "common/paraver/query/colors.h"

/* The totals before any filter, their quality, and the messages. `trace` may be NULL. */
json_object *prv_trace_to_json(const struct prv_trace *trace, const struct prv_messages *messages);

json_object *prv_filter_to_json(const struct prv_filter *filter);

/* {selected, plotted, legend, markers}: all that a redraw of the plot needs. */
json_object *prv_plot_to_json(const struct prv_index *index, const struct prv_filter *filter,
                              enum prv_coloring coloring, size_t markers_limit);

/* {from_s, to_s, columns, rows}. `shape` is what prv_index_timeline takes. The rows' runs
 * show only once the object is written as text. */
json_object *prv_timeline_to_json(const struct prv_index *index, const struct prv_filter *filter,
                                  enum prv_coloring coloring, struct prv_timeline shape);

/* A tooltip's values. Also NULL if there is no such burst. */
json_object *prv_burst_to_json(const struct prv_index *index, uint64_t id);
