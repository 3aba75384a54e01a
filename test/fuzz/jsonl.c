/* The readers of applications.jsonl, benchmarks.jsonl and raw rows, each on the same input. */
#include <assert.h>
#include <string.h>

#include "common/analysis/to_json.h"
#include "common/store/raw_rows_reader.h"
#include "common/store/record_reader.h"
#include "common/store/stored_benchmarks.h"
#include "test/fuzz/input_file.h"

static int analyse_record(json_object *record, void *roofs)
{
    struct stored_run run;
    struct view view;
    struct analysed_point analysed;

    if (stored_run_read(record, "/results/box", &run) == 0 &&
        view_from_record(record, &view) == 0) {
        const struct analysis analysis = analysis_of(&view, roofs, 0);
        json_object *object = analysis_to_json(&analysis, &run, NULL);

        assert(view.points.count == run.point_count);
        for (size_t i = 0; i < view.points.count; i++) {
            analyse_point(&analysis, &view.points.items[i], &analysed);
            analysis_put_point(object, &analysis, &analysed);
        }
        json_object_put(object);
        view_clear(&view);
    }
    stored_run_clear(&run);
    return 0;
}

static void list_runs(const char *path)
{
    struct stored_runs read = { 0 }, runs = { 0 };

    stored_runs_read(&(struct followed_file){ .path = (char *)path }, "/results/box", &read);
    stored_runs_merge(&runs, &read);
    for (size_t i = 0; i < runs.count; i++)
        assert(stored_runs_find(&runs, runs.items[i]->id) == runs.items[i]);
    stored_runs_clear(&runs);
}

static void analyse_by_own_roofs(const char *path)
{
    struct stored_benchmarks benchmarks = { 0 };
    struct roofs roofs = { 0 };

    stored_benchmarks_read(&(struct followed_file){ .path = (char *)path }, &benchmarks);
    stored_benchmarks_roofs(&benchmarks, NULL, &roofs);
    json_object_put(stored_benchmarks_to_json(&benchmarks));
    jsonl_read(path, analyse_record, &roofs, &(size_t){ 0 });
    roofs_free(&roofs);
    stored_benchmarks_clear(&benchmarks);
}

static void read_raw_rows(const char *path)
{
    struct merged_rows merged = { 0 };
    struct run run = { 0 };
    uint32_t passes;

    if (raw_rows_load(path, &run, &passes) == 0 &&
        merged_rows_from_run(&run, passes, &merged) == 0) {
        for (enum aggregation mode = 0; mode < AGGREGATION_COUNT; mode++) {
            struct view view;

            view_make(&merged, mode, "app", &view);
            assert(view.points.count <= run.row_count + 1);
            view_clear(&view);
        }
    }
    free(merged.items);
    run_clear(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = input_file(data, size);

    list_runs(path);
    analyse_by_own_roofs(path);
    read_raw_rows(path);
    return 0;
}
