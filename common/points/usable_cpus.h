/* How many CPUs a point's threads could use. */
#pragma once

#include <stddef.h>

struct span;

/* On one host. Both are upper bounds, and 0 where nothing is known. */
struct usable_cpus {
    double cpus;  /* by their affinity and CPU quota, so it can be a fraction */
    double cores; /* the same, with SMT siblings counted once */
};

/* Of the busy threads among spans of one host. Nothing is known when out of memory. */
struct usable_cpus spans_usable_cpus(const struct span *spans, size_t count);
