#include "common/store/stored_benchmarks.h"

#include <math.h>

#include "common/base/array.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"

static int add_record(json_object *record, void *context)
{
    struct stored_benchmarks *benchmarks = context;
    double frequency_hz = json_get_number(record, "actual_frequency_hz");
    struct stored_benchmark added = {
        .frequency_hz = isfinite(frequency_hz) && frequency_hz > 0 ? frequency_hz : 0,
        .bytes_per_thread = json_get_number(record, "size_per_thread_bytes"),
    };

    added.kind = benchmark_read(record, &added.sample);
    if (added.kind == BENCHMARK_UNKNOWN)
        return 0;
    if (added.kind == BENCHMARK_INVALID ||
        (added.kind == BENCHMARK_SWEEP && !(added.bytes_per_thread > 0)))
        return -EINVAL;
    if (ARRAY_APPEND(benchmarks->items, benchmarks->count, added))
        return -ENOMEM;
    benchmarks->items[benchmarks->count - 1].points =
        json_object_get(json_object_object_get(record, "points"));
    return 0;
}

int stored_benchmarks_add(json_object *record, void *context)
{
    return benchmark_visit_records(record, add_record, context);
}

void stored_benchmarks_clear(void *context)
{
    struct stored_benchmarks *benchmarks = context;

    for (size_t i = 0; i < benchmarks->count; i++)
        json_object_put(benchmarks->items[i].points);
    free(benchmarks->items);
    *benchmarks = (struct stored_benchmarks){ 0 };
}

static bool passes(const struct stored_benchmark *benchmark, const struct roof_filter *filter)
{
    return (filter->isa < 0 || filter->isa == (int)benchmark->sample.isa) &&
           (!(filter->threads >= 0) || filter->threads == benchmark->sample.threads) &&
           (!(filter->frequency_hz >= 0) || filter->frequency_hz == benchmark->frequency_hz);
}

int stored_benchmarks_roofs(const struct stored_benchmarks *benchmarks,
                            const struct roof_filter *filter, struct roofs *roofs)
{
    struct roof_sample *samples = calloc(benchmarks->count + 1, sizeof(*samples));
    size_t count = 0;

    *roofs = (struct roofs){ 0 };
    if (!samples)
        return -ENOMEM;
    for (size_t i = 0; i < benchmarks->count; i++) {
        if (benchmarks->items[i].kind == BENCHMARK_CEILING && passes(&benchmarks->items[i], filter))
            samples[count++] = benchmarks->items[i].sample;
    }
    int result = roofs_build(samples, count, roofs);
    free(samples);
    return result;
}

static int compare_sets(const struct stored_benchmark *a, const struct stored_benchmark *b)
{
    return roof_sample_compare_roofs(&a->sample, &b->sample)
               ?: COMPARE(a->frequency_hz, b->frequency_hz);
}

static int compare_subjects(const struct stored_benchmark *a, const struct stored_benchmark *b)
{
    struct roof_sample first = a->sample, second = b->sample;

    /* One sweep crosses all levels. */
    if (a->kind == BENCHMARK_SWEEP)
        first.level = second.level;
    int order = compare_sets(a, b) ?: COMPARE(a->kind, b->kind);
    order = order ?: roof_sample_compare(&first, &second);
    return order ?: COMPARE(first.operation, second.operation);
}

/* The newest of a subject leads it, and on a tie the first in the file. */
static int compare_for_listing(const void *left, const void *right)
{
    const struct stored_benchmark *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_subjects(a, b) ?: strcmp(b->sample.timestamp, a->sample.timestamp);

    if (order == 0 && a->kind == BENCHMARK_SWEEP)
        order = COMPARE(a->bytes_per_thread, b->bytes_per_thread);
    return order ?: COMPARE(a, b);
}

static json_object *put_set(json_object *list, const struct stored_benchmark *benchmark)
{
    static const char *const lists[] = { "peaks", "bandwidths", "mixed", "sweeps" };
    json_object *set = json_put(list, NULL, json_object_new_object());

    json_put_text(set, "isa", isa_names[benchmark->sample.isa]);
    json_put_text(set, "type", data_type_names[benchmark->sample.type]);
    json_put_count(set, "threads", benchmark->sample.threads);
    json_put_real(set, "frequency_hz", benchmark->frequency_hz);
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        json_put(set, lists[i], json_object_new_array());
    return set;
}

static void put_mixed_points(json_object *list, json_object *stored)
{
    for (size_t i = 0; i < json_get_length(stored); i++) {
        json_object *point = json_object_array_get_idx(stored, i);
        double intensity = json_get_number(point, "arithmetic_intensity");
        double gflops = json_get_number(point, "performance_gops");

        if (!(intensity > 0 && gflops > 0 && isfinite(intensity + gflops)))
            continue;
        json_object *object = json_put(list, NULL, json_object_new_object());
        json_put_text(object, "name", json_get_text(point, "name") ?: "");
        json_put_real(object, "intensity", intensity);
        json_put_real(object, "gflops", gflops);
    }
}

/* Returns the array for its points, if it is a series. */
static json_object *put_subject(json_object *set, const struct stored_benchmark *benchmark)
{
    const struct roof_sample *sample = &benchmark->sample;
    const char *list = benchmark->kind == BENCHMARK_MIXED   ? "mixed"
                       : benchmark->kind == BENCHMARK_SWEEP ? "sweeps"
                       : sample->is_memory                  ? "bandwidths"
                                                            : "peaks";
    json_object *item = json_put(json_object_object_get(set, list), NULL, json_object_new_object());
    char ratio[48];

    snprintf(ratio, sizeof(ratio), "%u:%u%s", sample->pattern.loads, sample->pattern.stores,
             sample->pattern.in_place ? " in place" : "");
    if (sample->is_memory)
        json_put_text(item, "ratio", ratio);
    if (sample->is_memory && benchmark->kind != BENCHMARK_SWEEP)
        json_put_text(item, "level", roof_level_names[sample->level]);
    if (!sample->is_memory || benchmark->kind == BENCHMARK_MIXED) {
        json_put_text(item, "operation", operation_names[sample->operation]);
        json_put_text(item, "title", operation_titles[sample->operation]);
    }
    if (benchmark->kind != BENCHMARK_CEILING)
        return json_put(item, "points", json_object_new_array());
    json_put_real(item, sample->is_memory ? "gbps" : "gflops", sample->rate / 1e9);
    return NULL;
}

json_object *stored_benchmarks_to_json(const struct stored_benchmarks *benchmarks)
{
    const struct stored_benchmark **sorted = calloc(benchmarks->count + 1, sizeof(void *));
    const struct stored_benchmark *leader = NULL;
    json_object *list = sorted ? json_object_new_array() : NULL, *set = NULL, *points = NULL;

    for (size_t i = 0; list && i < benchmarks->count; i++)
        sorted[i] = &benchmarks->items[i];
    if (list)
        qsort(sorted, benchmarks->count, sizeof(void *), compare_for_listing);
    for (size_t i = 0; list && i < benchmarks->count; i++) {
        const struct stored_benchmark *next = sorted[i];

        if (!leader || compare_sets(leader, next))
            set = put_set(list, next);
        if (!leader || compare_subjects(leader, next)) {
            leader = next;
            points = put_subject(set, leader);
            put_mixed_points(points, leader->points);
        }
        if (next->kind == BENCHMARK_SWEEP &&
            strcmp(next->sample.timestamp, leader->sample.timestamp) == 0) {
            json_object *point = json_put(points, NULL, json_object_new_object());

            json_put_real(point, "bytes_per_thread", next->bytes_per_thread);
            json_put_real(point, "gbps", next->sample.rate / 1e9);
            json_put_text(point, "level", roof_level_names[next->sample.level]);
        }
    }
    free(sorted);
    return list;
}
