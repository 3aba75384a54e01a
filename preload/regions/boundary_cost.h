/* What a region's begin and end add to the time between two readings of a thread. It is measured on
 * empty regions before a process's first, and taken out of every time after that. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern struct boundary_cost {
    _Atomic bool is_claimed; /* by the thread that measures it */
    uint64_t before_begin_ns, before_end_ns;
} boundary_cost;

/* `begin` and `end` go through the gate, as they do for the program. Only the first call measures.
 */
typedef int region_boundary(const char *text, size_t length);
void boundary_cost_measure(region_boundary *begin, region_boundary *end);
