/* A run's line in applications.jsonl. Keys are added in sorted order, as carm-roofline has them. */
#include <errno.h>
#include <string.h>

#include "common/results/folder.h"
#include "common/results/store.h"

#define RECORD_FORMAT_VERSION "3.0"

json_object *run_metadata_to_json(const struct run_metadata *metadata)
{
    json_object *object = json_object_new_object();
    char notes[32] = "";

    if (metadata->ending.passes > 1)
        snprintf(notes, sizeof(notes), "merged from %u runs", metadata->ending.passes);
    json_put_text(object, "backend", metadata->backend);
    json_put_text(object, "command", metadata->command);
    json_put_flag(object, "complete", metadata->complete);
    json_put_text(object, "date", metadata->date);
    if (!metadata->ending.abandoned)
        json_put(object, "exit_status", json_object_new_int(metadata->ending.exit_status));
    json_put_text(object, "isa", "");
    json_put_text(object, "method",
                  strcmp(metadata->backend, "clock") == 0 ? "clock (times only)"
                                                          : "DBI instruction counting");
    json_put_text(object, "name", metadata->app_name);
    json_put_text(object, "notes", notes);
    json_put_count(object, "num_ranks", metadata->ranks);
    json_put_text(object, "precision", "");
    json_put_text(object, "run_id", metadata->run_id);
    json_put_count(object, "threads_per_rank", metadata->threads_per_rank);
    json_put_count(object, "total_threads", metadata->threads);
    json_object *warnings = json_put(object, "warnings", json_object_new_array());
    for (size_t i = 0; i < metadata->warnings.count; i++)
        json_put_text(warnings, NULL, metadata->warnings.items[i]);
    return object;
}

static void put_point(json_object *object, const struct point *point)
{
    json_put_real(object, "arithmetic_intensity", point_intensity(point));
    if (point->bytes > 0)
        json_put_real(object, "bandwidth", point_bytes_per_second(point));
    json_put_count(object, "calls", point->calls);
    json_object *counts =
        point->events ? json_put(object, "counts", json_object_new_object()) : NULL;
    for (size_t i = 0; counts && i < point->events->count; i++) {
        if (point->counts[i])
            json_put_count(counts, point->events->events[i].name, point->counts[i]);
    }
    json_put_real(object, "flops_per_second", point_flops_per_second(point));
    json_put_text(object, "label", point->label);
    json_put_count(object, "num_ranks", point->ranks);
    json_put_count(object, "num_regions", point->calls);
    json_put_count(object, "num_threads", point->threads);
    json_put(object, "optional_bytes", json_object_new_object());
    json_put(object, "optional_fractions", json_object_new_object());
    json_object *quality = json_put(object, "quality", json_object_new_array());
    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (point->quality & quality_words[i].flag)
            json_put_text(quality, NULL, quality_words[i].word);
    }
    json_put_real(object, "runtime_s", point->runtime_s);
    json_put_real(object, "total_bytes", point->bytes);
    json_put_real(object, "total_flops", point->flops);
}

int store_record(const char *path, const struct run_metadata *metadata, const struct points *points)
{
    json_object *record = json_object_new_object();

    json_put_text(record, "aggregation", aggregation_names[metadata->aggregation]);
    json_put_text(record, "format_version", RECORD_FORMAT_VERSION);
    json_put(record, "metadata", run_metadata_to_json(metadata));
    json_put(record, "optional_metrics", json_object_new_array());
    json_object *list = json_put(record, "points", json_object_new_array());
    for (size_t i = 0; i < points->count; i++)
        put_point(json_put(list, NULL, json_object_new_object()), &points->items[i]);

    const char *line = json_as_line(record);
    int result = line ? results_append_line(path, line) : -ENOMEM;
    json_object_put(record);
    return result;
}
