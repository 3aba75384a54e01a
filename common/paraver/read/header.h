/* The first line of a .prv file. */
#pragma once

#include "common/paraver/read/lines.h"
#include "common/paraver/trace.h"

/* About 146 years, which leaves room to add and round times. */
#define PRV_TIME_MAX_NS (UINT64_C(1) << 62)

/* Sets the trace's duration and layout, and the length of the records' time unit. Memory grows with
 * the text that is there, never with what it claims. Returns 0 or -errno, with a message. */
int prv_header_read(struct prv_lines *lines, struct prv_trace *trace, uint64_t *unit_ns);
