/* The measurements of one machine's benchmarks.jsonl. */
#pragma once

#include "common/store/benchmarks.h"
#include "common/store/followed_file.h"
#include "common/store/stored_rates.h"

struct stored_benchmark {
    enum benchmark_kind kind;
    struct measured_rate measured;
    double bytes_per_thread; /* of a sweep's point */
    json_object *points;     /* of a mixed series, as stored */
};

struct stored_benchmarks {
    struct stored_benchmark *items; /* in the order of the file */
    size_t count;
    struct stored_rates *rates; /* NULL if no record has any */
};

/* Reads all of the file into the empty `benchmarks`, if it has changed. Returns whether it had. */
bool stored_benchmarks_read(struct followed_file *file, struct stored_benchmarks *benchmarks);

/* Reads the file of a machine's folder once, and warns of what is wrong with it. Without the file
 * there are none. Returns 0 or -ENOMEM. */
int stored_benchmarks_load(const char *folder, struct stored_benchmarks *benchmarks,
                           struct warnings *warnings);

void stored_benchmarks_clear(struct stored_benchmarks *benchmarks);

/* A field that is negative or NaN excludes nothing. */
struct roof_filter {
    int isa;
    double threads, frequency_hz;
};

/* For roofs_free. They come with the machine's rates. `filter` may be NULL. Returns 0 or -ENOMEM.
 */
int stored_benchmarks_roofs(const struct stored_benchmarks *benchmarks,
                            const struct roof_filter *filter, struct roofs *roofs);

/* An array with an object for each ISA, type, thread count and frequency, which holds the newest
 * of its peaks, bandwidths, mixed series and sweeps. NULL when out of memory. */
json_object *stored_benchmarks_to_json(const struct stored_benchmarks *benchmarks);
