/* A machine's benchmarks.jsonl, whether carm or carm-roofline wrote it. */
#pragma once

#include <json-c/json.h>

#include "common/files/jsonl.h"
#include "common/files/layout.h"
#include "common/roofs/roof.h"

/* carm's extra ceilings. carm-roofline's converter refuses a file with a line of another type than
 * its own, so their records are listed under this key in the record of the usual ceiling. They are
 * lines of their own in older files, and when the usual ceiling was not measured. */
#define RECORD_EXTRA_CEILINGS "extra_ceilings"
#define RECORD_COMBINED_ARITHMETIC "arithmetic_combined"
#define RECORD_IN_PLACE_MEMORY "memory_in_place"

enum benchmark_kind {
    BENCHMARK_CEILING,
    BENCHMARK_SWEEP,
    BENCHMARK_MIXED,   /* its rate has a level, a pattern and an operation, but no rate */
    BENCHMARK_UNKNOWN, /* to be passed over */
    BENCHMARK_INVALID,
};

/* Visits the record of a line, and then each of its extra ceilings. Returns the first result that
 * is not 0. */
int benchmark_visit_records(json_object *line, jsonl_visitor *visit, void *context);

/* What one record measures. `rate` is valid for the first three kinds. */
enum benchmark_kind benchmark_read(json_object *record, struct measured_rate *measured);

/* A doubt is the reason why a record's rate may be wrong, and is empty if it is sound. */
void benchmark_read_doubt(json_object *record, char doubt[DOUBT_SIZE]);
void benchmark_put_doubt(json_object *record, const char *doubt);
