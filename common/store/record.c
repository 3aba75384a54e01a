/* A run's line in applications.jsonl. Keys are added in sorted order, as carm-roofline has them. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/date.h"
#include "common/base/text.h"
#include "common/files/folder.h"
#include "common/files/jsonl.h"
#include "common/store/store.h"

#define RECORD_FORMAT_VERSION "3.0"

/* carm-roofline's words, where it has the backend. */
static const char *method_of(const struct run_metadata *metadata)
{
    if (strcmp(metadata->backend, "perf") == 0)
        return metadata->row_kind == ROW_INTERVAL ? "perf interval" : "perf full-run";
    if (strcmp(metadata->backend, "papi") == 0)
        return "PAPI HL";
    return strcmp(metadata->backend, "dbi") == 0 ? "DBI instruction counting"
                                                 : "clock (times only)";
}

json_object *run_metadata_to_json(const struct run_metadata *metadata)
{
    json_object *object = json_object_new_object();
    char notes[32] = "", date[DATE_SECONDS_LENGTH + 1];

    text_copy(date, sizeof(date), metadata->date);
    if (metadata->ending.passes > 1)
        snprintf(notes, sizeof(notes), "merged from %u runs", metadata->ending.passes);
    json_put_text(object, "backend", metadata->backend);
    json_put_text(object, "command", metadata->command);
    json_put_flag(object, "complete", metadata->complete);
    json_put_text(object, "date", date);
    if (!metadata->ending.abandoned && !metadata->ending.detached)
        json_put(object, "exit_status", json_object_new_int(metadata->ending.exit_status));
    json_put_text(object, "isa", "");
    json_put_text(object, "method", method_of(metadata));
    json_put_text(object, "name", metadata->app_name);
    json_put_text(object, "notes", notes);
    json_put_count(object, "num_ranks", metadata->ranks);
    json_put_text(object, "precision", "");
    json_put_text(object, "run_id", metadata->run_id);
    json_put_count(object, "threads_per_rank", metadata->threads_per_rank);
    json_put_count(object, "total_threads", metadata->threads);
    json_put(object, "warnings", warnings_to_json(&metadata->warnings));
    return object;
}

static json_object *put_object(json_object *parent, const char *key)
{
    return json_put(parent, key, json_object_new_object());
}

static void put_line_utilization(json_object *all_bytes, json_object *all_fractions,
                                 const struct point *point)
{
    const char *name = metric_names[METRIC_CACHE_LINE_UTILIZATION];

    json_put_real(put_object(all_bytes, name), "l1-miss", point->traffic.l1_miss_bytes);
    if (point->traffic.l1_miss_bytes > 0)
        json_put_real(put_object(all_fractions, name), "value", point->line_utilization);
}

static void put_residency(json_object *all_bytes, json_object *all_fractions,
                          const struct point *point)
{
    json_object *bytes = put_object(all_bytes, metric_names[METRIC_CACHE_RESIDENCY]);
    json_object *fractions = put_object(all_fractions, metric_names[METRIC_CACHE_RESIDENCY]);

    for (unsigned level = 0; level <= point->traffic.levels; level++) {
        const char *bucket = cache_traffic_bucket(&point->traffic, level);

        json_put_real(bytes, bucket, point->traffic.served[level]);
        json_put_real(fractions, bucket, point_ratio(point->traffic.served[level], point->bytes));
    }
}

static void put_metrics(json_object *object, const struct point *point, uint32_t metrics)
{
    json_object *bytes = put_object(object, "optional_bytes");
    json_object *fractions = put_object(object, "optional_fractions");

    if (point_shows(point, metrics, METRIC_CACHE_LINE_UTILIZATION))
        put_line_utilization(bytes, fractions, point);
    if (point_shows(point, metrics, METRIC_CACHE_RESIDENCY))
        put_residency(bytes, fractions, point);
}

static void put_known(json_object *parent, const char *key, const char *const *names,
                      const double *values, size_t count)
{
    json_object *object = NULL;

    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        if (!object)
            object = put_object(parent, key);
        json_put_real(object, names[i], values[i]);
    }
}

void time_parts_put(json_object *parent, const char *key, const double parts[TIME_PART_COUNT])
{
    put_known(parent, key, time_part_names, parts, TIME_PART_COUNT);
}

void range_put(json_object *parent, const char *key, struct value_range range)
{
    if (!range_is_wide(range) || !isfinite(range.most))
        return;
    json_object *ends = json_put(parent, key, json_object_new_array());
    json_put_real(ends, NULL, range.least);
    json_put_real(ends, NULL, range.most);
}

json_object *quality_to_json(uint32_t quality)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            json_put_text(list, NULL, quality_words[i].word);
    }
    return list;
}

static void put_unless_empty(json_object *object, const char *key, const char *text)
{
    if (*text)
        json_put_text(object, key, text);
}

void code_place_put(json_object *parent, const struct code_place *place)
{
    json_object *object = place->function ? put_object(parent, "code") : NULL;

    if (!object)
        return;
    json_put_text(object, "function", place->function);
    put_unless_empty(object, "inlined", place->inlined);
    put_unless_empty(object, "loop", place->loop);
    put_unless_empty(object, "module", place->module);
    put_unless_empty(object, "source", place->source);
}

static void put_point(json_object *object, const struct point *point, uint32_t metrics)
{
    json_put_real(object, "arithmetic_intensity", point->intensity);
    range_put(object, "arithmetic_intensity_range", point_range(point, MEASURE_INTENSITY));
    if (point->bytes > 0)
        json_put_real(object, "bandwidth", point->bytes_per_second);
    range_put(object, "bandwidth_range", point_range(point, MEASURE_BYTES_PER_SECOND));
    json_put_count(object, "busy_threads_per_host", point->busy_threads);
    if (point->calls)
        json_put_count(object, "calls", point->calls);
    code_place_put(object, &point->place);
    json_object *counts = point->events ? put_object(object, "counts") : NULL;
    for (size_t i = 0; counts && i < point->events->count; i++) {
        if (point->counts[i])
            json_put_count(counts, point->events->events[i].name, point->counts[i]);
    }
    if (point->cpu_s > 0)
        json_put_real(object, "cpu_s", point->cpu_s);
    json_put_real(object, "flops_per_second", point->flops_per_second);
    range_put(object, "flops_per_second_range", point_range(point, MEASURE_FLOPS_PER_SECOND));
    if (point->host)
        json_put_text(object, "host", point->host);
    json_put_text(object, "label", point->label);
    put_known(object, "mix", mix_part_names, point->mix, MIX_PART_COUNT);
    json_put_count(object, "num_hosts", point->hosts);
    json_put_count(object, "num_ranks", point->ranks);
    json_put_count(object, "num_regions", point->calls);
    json_put_count(object, "num_threads", point->threads);
    put_metrics(object, point, metrics);
    json_put_real(object, "overhead_estimate_s", point->overhead_s);
    if (point->precision_bits)
        json_put_count(object, "precision_bits", point->precision_bits);
    json_put(object, "quality", quality_to_json(point->quality));
    json_put_real(object, "runtime_s", point->runtime_s);
    if (point->samples)
        json_put_count(object, "samples", point->samples);
    time_parts_put(object, "time_parts_s", point->time_parts);
    json_put_real(object, "time_s", point->time_s);
    json_put_real(object, "total_bytes", point->bytes);
    range_put(object, "total_bytes_range", point_range(point, MEASURE_BYTES));
    json_put_real(object, "total_flops", point->flops);
    range_put(object, "total_flops_range", point_range(point, MEASURE_FLOPS));
    if (point->usable.cpus > 0) {
        json_put_real(object, "usable_cores_per_host", point->usable.cores);
        json_put_real(object, "usable_cpus_per_host", point->usable.cpus);
    }
}

/* Looks only at the text, so that a long file is searched quickly. */
static int stop_at_other_run_of_second(const char *line, const char *end, void *context)
{
    const struct run_metadata *metadata = context;
    size_t length = (size_t)(end - line);
    char second[DATE_SECONDS_LENGTH + sizeof("\"\"")];

    snprintf(second, sizeof(second), "\"%.*s\"", DATE_SECONDS_LENGTH, metadata->date);
    if (memmem(line, length, second, strlen(second)) &&
        !memmem(line, length, metadata->run_id, strlen(metadata->run_id)))
        return -EEXIST;
    return 0;
}

/* carm-roofline takes records of one name, command and date for one run. So the second run of a
 * second keeps the fraction of its date, which is otherwise left out. */
static int append_with_own_date(const char *path, json_object *record,
                                const struct run_metadata *metadata)
{
    struct jsonl_reader reader = { .shortcut = stop_at_other_run_of_second,
                                   .context = (void *)metadata };
    int fd = results_lock_file(path);

    if (fd < 0)
        return fd;
    if (jsonl_read_path(path, &reader) == -EEXIST)
        json_put_text(json_object_object_get(record, "metadata"), "date", metadata->date);
    const char *line = json_as_line(record);
    int result = line ? results_append_locked(fd, line) : -ENOMEM;
    close(fd);
    return result;
}

int store_record(const char *path, const struct run_metadata *metadata, const struct points *points)
{
    json_object *record = json_object_new_object();

    json_put_text(record, "aggregation", aggregation_names[metadata->aggregation]);
    json_put_text(record, "format_version", RECORD_FORMAT_VERSION);
    json_put(record, "metadata", run_metadata_to_json(metadata));
    json_object *metrics = json_put(record, "optional_metrics", json_object_new_array());
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metadata->metrics & 1U << metric)
            json_put_text(metrics, NULL, metric_names[metric]);
    }
    json_object *list = json_put(record, "points", json_object_new_array());
    for (size_t i = 0; i < points->count; i++)
        put_point(put_object(list, NULL), &points->items[i], metadata->metrics);

    int result = append_with_own_date(path, record, metadata);
    json_object_put(record);
    return result;
}
