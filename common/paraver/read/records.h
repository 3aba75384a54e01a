/* The body of a .prv file. */
#pragma once

#include "common/paraver/read/labels.h"
#include "common/paraver/read/lines.h"
#include "common/paraver/read/trace_file.h"

/* Gives the trace, whose header has been read, its bursts and totals. A file that stops inside a
 * line makes it QUALITY_INCOMPLETE. Returns 0 or -errno, with a message. */
int prv_records_read(struct prv_lines *lines, uint64_t unit_ns, const struct prv_event_types *types,
                     const struct prv_load_options *options, struct prv_trace *trace);
