/* The measurements of one machine's benchmarks.jsonl. */
#pragma once

#include "common/store/benchmarks.h"

struct stored_benchmark {
    enum benchmark_kind kind;
    struct roof_sample sample;
    double frequency_hz;     /* 0 if it was not recorded */
    double bytes_per_thread; /* of a sweep's point */
    json_object *points;     /* of a mixed series, as stored */
};

struct stored_benchmarks {
    struct stored_benchmark *items; /* in the order of the file */
    size_t count;
};

/* A jsonl_visitor of a struct stored_benchmarks. */
int stored_benchmarks_add(json_object *record, void *context);

void stored_benchmarks_clear(void *context);

/* A field that is negative or NaN excludes nothing. */
struct roof_filter {
    int isa;
    double threads, frequency_hz;
};

/* The roofs that `carm profile` judges by, narrowed, for roofs_free. Returns 0 or -ENOMEM. */
int stored_benchmarks_roofs(const struct stored_benchmarks *benchmarks,
                            const struct roof_filter *filter, struct roofs *roofs);

/* An array with an object for each ISA, type, thread count and frequency, which holds the newest
 * of its peaks, bandwidths, mixed series and sweeps. NULL when out of memory. */
json_object *stored_benchmarks_to_json(const struct stored_benchmarks *benchmarks);
