/* The readers of applications.jsonl, benchmarks.jsonl and raw rows, each on the same input. */
#include <assert.h>
#include <string.h>

#include "common/files/jsonl.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/stored_benchmarks.h"
#include "common/store/stored_runs.h"
#include "test/fuzz/input_file.h"

static void read_records(const char *path)
{
    struct stored_runs runs = { 0 };
    size_t bad_lines = 0;

    jsonl_read(path, stored_runs_add, &runs, &bad_lines);
    for (size_t i = 0; i < runs.count; i++) {
        assert(stored_runs_find(&runs, runs.items[i]->id) == runs.items[i]);
        json_object_put(stored_run_to_json(runs.items[i]));
    }
    stored_runs_clear(&runs);
}

static void read_benchmarks(const char *path)
{
    struct stored_benchmarks benchmarks = { 0 };
    struct roofs roofs = { 0 };
    size_t bad_lines = 0;

    jsonl_read(path, stored_benchmarks_add, &benchmarks, &bad_lines);
    stored_benchmarks_roofs(&benchmarks, &(struct roof_filter){ -1, -1, -1 }, &roofs);
    json_object_put(stored_benchmarks_to_json(&benchmarks));
    roofs_free(&roofs);
    stored_benchmarks_clear(&benchmarks);
}

static void read_raw_rows(const char *path)
{
    struct samples samples = { 0 };
    struct run run = { 0 };
    uint32_t passes;

    if (raw_rows_load(path, &run, &passes) == 0 && samples_from_run(&run, passes, &samples) == 0) {
        for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++) {
            struct points points;

            aggregate(&samples, mode, "app", &points);
            assert(points.count <= run.row_count + 1);
            points_free(&points);
        }
    }
    free(samples.items);
    run_clear(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = input_file(data, size);

    read_records(path);
    read_benchmarks(path);
    read_raw_rows(path);
    return 0;
}
