/* A call of the run's call graph as a line of the raw rows. docs/file-formats.md has its members.
 */
#pragma once

#include <json-c/json.h>

#include "common/run/call_graph.h"

void call_put(json_object *line, const struct named_call *call);

/* Returns as call_graph_add does. */
int call_take(json_object *line, struct call_graph *graph);
