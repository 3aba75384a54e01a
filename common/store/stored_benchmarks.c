#include "common/store/stored_benchmarks.h"

#include <math.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"

static int add_record(json_object *record, void *context)
{
    struct stored_benchmarks *benchmarks = context;
    struct stored_benchmark added = {
        .bytes_per_thread = json_get_number(record, "size_per_thread_bytes"),
    };

    added.kind = benchmark_read(record, &added.measured);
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

static int add_line(json_object *line, void *context)
{
    struct stored_benchmarks *benchmarks = context;
    int result = stored_rates_add(&benchmarks->rates, line);

    if (result)
        return result;
    return benchmark_visit_records(line, add_record, benchmarks);
}

static bool differs_at_most_in_frequency(const struct measured_rate *measured,
                                         const struct roof *roof)
{
    return measured->isa == roof->isa && measured->type == roof->type &&
           measured->threads == roof->threads;
}

/* Where no one frequency has both peaks and bandwidths, the records of all make a roof together. */
static void pool_incomplete_frequencies(struct stored_benchmarks *benchmarks)
{
    struct roofs roofs;

    if (stored_benchmarks_roofs(benchmarks, NULL, &roofs))
        return;
    for (size_t i = 0; i < benchmarks->count; i++) {
        struct measured_rate *measured = &benchmarks->items[i].measured;
        bool has_roof = false;

        for (size_t j = 0; j < roofs.count && !has_roof; j++)
            has_roof = differs_at_most_in_frequency(measured, &roofs.items[j]);
        if (!has_roof)
            measured->frequency_hz = 0;
    }
    roofs_free(&roofs);
}

bool stored_benchmarks_read(struct followed_file *file, struct stored_benchmarks *benchmarks)
{
    if (followed_file_read(file, READ_ALL, add_line, benchmarks) == FILE_UNCHANGED)
        return false;
    pool_incomplete_frequencies(benchmarks);
    return true;
}

int stored_benchmarks_load(const char *folder, struct stored_benchmarks *benchmarks,
                           struct warnings *warnings)
{
    struct followed_file file = { .path = text_format("%s/" BENCHMARKS_FILE, folder) };

    *benchmarks = (struct stored_benchmarks){ 0 };
    if (!file.path)
        return -ENOMEM;
    stored_benchmarks_read(&file, benchmarks);
    followed_file_warn(&file, true, warnings);
    free(file.path);
    return 0;
}

void stored_benchmarks_clear(struct stored_benchmarks *benchmarks)
{
    for (size_t i = 0; i < benchmarks->count; i++)
        json_object_put(benchmarks->items[i].points);
    free(benchmarks->items);
    free(benchmarks->rates);
    *benchmarks = (struct stored_benchmarks){ 0 };
}

static bool passes(const struct stored_benchmark *benchmark, const struct roof_filter *filter)
{
    if (!filter)
        return true;
    return (filter->isa < 0 || filter->isa == (int)benchmark->measured.isa) &&
           (!(filter->threads >= 0) || filter->threads == benchmark->measured.threads) &&
           (!(filter->frequency_hz >= 0) ||
            filter->frequency_hz == benchmark->measured.frequency_hz);
}

int stored_benchmarks_roofs(const struct stored_benchmarks *benchmarks,
                            const struct roof_filter *filter, struct roofs *roofs)
{
    struct measured_rate *rates = calloc(benchmarks->count + 1, sizeof(*rates));
    size_t count = 0;

    *roofs = (struct roofs){ 0 };
    if (!rates)
        return -ENOMEM;
    for (size_t i = 0; i < benchmarks->count; i++) {
        if (benchmarks->items[i].kind == BENCHMARK_CEILING && passes(&benchmarks->items[i], filter))
            rates[count++] = benchmarks->items[i].measured;
    }
    int result = roofs_build(rates, count, roofs);
    free(rates);
    if (result || !benchmarks->rates)
        return result;
    roofs->rates = malloc(sizeof(*roofs->rates));
    if (!roofs->rates) {
        roofs_free(roofs);
        return -ENOMEM;
    }
    *roofs->rates = benchmarks->rates->rates;
    return 0;
}

static int compare_measured(const struct stored_benchmark *a, const struct stored_benchmark *b)
{
    struct measured_rate first = a->measured, second = b->measured;

    /* One sweep crosses all levels. */
    if (a->kind == BENCHMARK_SWEEP)
        first.level = second.level;
    int order = measured_rate_compare_roofs(&first, &second);
    if (order == 0)
        order = COMPARE(a->kind, b->kind);
    if (order == 0)
        order = measured_rate_compare(&first, &second);
    if (order == 0)
        order = COMPARE(first.operation, second.operation);
    return order;
}

/* Of those that measure one thing, the one that counts leads, and on a tie the first in the file.
 */
static int compare_for_listing(const void *left, const void *right)
{
    const struct stored_benchmark *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_measured(a, b);

    /* One doubtful size must not split a sweep. */
    if (order == 0 && a->kind == BENCHMARK_SWEEP)
        order = strcmp(b->measured.timestamp, a->measured.timestamp);
    else if (order == 0)
        order = measured_rate_compare_trust(&a->measured, &b->measured);
    if (order == 0 && a->kind == BENCHMARK_SWEEP)
        order = COMPARE(a->bytes_per_thread, b->bytes_per_thread);
    if (order == 0)
        order = COMPARE(a, b);
    return order;
}

static json_object *put_set(json_object *list, const struct stored_benchmark *benchmark,
                            const struct stored_rates *rates)
{
    static const char *const lists[] = { "peaks", "bandwidths", "mixed", "sweeps" };
    json_object *set = json_put(list, NULL, json_object_new_object());

    json_put_text(set, "isa", isa_names[benchmark->measured.isa]);
    json_put_text(set, "type", data_type_names[benchmark->measured.type]);
    json_put_count(set, "threads", benchmark->measured.threads);
    json_put_real(set, "frequency_hz", benchmark->measured.frequency_hz);
    uint32_t cores = benchmark->measured.cores ?: benchmark->measured.threads;
    if (rates)
        json_put_real(set, "giga_instructions", cores / rates->rates.instruction.value / 1e9);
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

static const char *list_of(const struct stored_benchmark *benchmark)
{
    if (benchmark->kind == BENCHMARK_MIXED)
        return "mixed";
    if (benchmark->kind == BENCHMARK_SWEEP)
        return "sweeps";
    return benchmark->measured.is_memory ? "bandwidths" : "peaks";
}

/* Returns the array for its points, if it is a series. */
static json_object *put_measurement(json_object *set, const struct stored_benchmark *benchmark)
{
    const struct measured_rate *measured = &benchmark->measured;
    json_object *list = json_object_object_get(set, list_of(benchmark));
    json_object *item = json_put(list, NULL, json_object_new_object());
    char ratio[ACCESS_PATTERN_TEXT_SIZE];

    access_pattern_format(measured->pattern, ratio);
    if (measured->is_memory)
        json_put_text(item, "ratio", ratio);
    if (measured->is_memory && benchmark->kind != BENCHMARK_SWEEP)
        json_put_text(item, "level", roof_level_names[measured->level]);
    if (!measured->is_memory || benchmark->kind == BENCHMARK_MIXED) {
        json_put_text(item, "operation", operation_names[measured->operation]);
        json_put_text(item, "title", operation_titles[measured->operation]);
    }
    if (benchmark->kind != BENCHMARK_CEILING)
        return json_put(item, "points", json_object_new_array());
    if (*measured->doubt)
        json_put_text(item, "doubt", measured->doubt);
    json_put_text(item, "name", ceiling_of(measured).name);
    json_put_real(item, measured->is_memory ? "gbps" : "gflops", measured->rate / 1e9);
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

        if (!leader || measured_rate_compare_roofs(&leader->measured, &next->measured))
            set = put_set(list, next, benchmarks->rates);
        if (!leader || compare_measured(leader, next)) {
            leader = next;
            points = put_measurement(set, leader);
            put_mixed_points(points, leader->points);
        }
        if (next->kind == BENCHMARK_SWEEP &&
            strcmp(next->measured.timestamp, leader->measured.timestamp) == 0) {
            json_object *point = json_put(points, NULL, json_object_new_object());

            json_put_real(point, "bytes_per_thread", next->bytes_per_thread);
            json_put_real(point, "gbps", next->measured.rate / 1e9);
            json_put_text(point, "level", roof_level_names[next->measured.level]);
        }
    }
    free(sorted);
    return list;
}
