#include "common/store/record_reader.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/measurement/isa.h"
#include "common/store/store.h"

/* NaN unless it is finite and not negative. */
static double get_amount(json_object *object, const char *key)
{
    double amount = json_get_number(object, key);

    return isfinite(amount) && amount >= 0 ? amount : NAN;
}

/* 0 unless it is a number up to `largest`. */
static uint64_t get_count(json_object *object, const char *key, double largest)
{
    double amount = get_amount(object, key);

    return amount <= largest ? (uint64_t)amount : 0;
}

/* Zeroed unless the record has the two ends of a range in the place of `number`. */
static struct value_range get_range(json_object *object, const char *key, double number)
{
    json_object *ends = json_object_object_get(object, key);

    if (!isnan(number) || json_get_length(ends) != 2)
        return (struct value_range){ 0 };
    struct value_range range = { json_object_get_double(json_object_array_get_idx(ends, 0)),
                                 json_object_get_double(json_object_array_get_idx(ends, 1)) };
    if (range.least >= 0 && range_is_wide(range) && isfinite(range.most))
        return range;
    return (struct value_range){ 0 };
}

static double either(double preferred, double fallback)
{
    return isnan(preferred) ? fallback : preferred;
}

static uint32_t read_quality(json_object *list)
{
    uint32_t quality = 0;

    for (size_t i = 0; i < json_get_length(list); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(list, i));

        for (size_t known = 0; word && known < QUALITY_WORD_COUNT; known++) {
            if (strcasecmp(word, quality_words[known].word) == 0)
                quality |= quality_words[known].flag;
        }
    }
    return quality;
}

static struct cache_traffic read_residency(json_object *shares, double bytes)
{
    struct cache_traffic traffic = { .levels = json_object_object_get(shares, "l3plus") ? 2 : 3 };

    for (unsigned level = 0; level <= traffic.levels; level++) {
        traffic.served[level] = bytes * get_amount(shares, cache_traffic_bucket(&traffic, level));
        if (isnan(traffic.served[level]))
            return (struct cache_traffic){ 0 };
    }
    return traffic;
}

static void read_metrics(json_object *object, struct point *point)
{
    json_object *fractions = json_object_object_get(object, "optional_fractions");

    point->traffic =
        read_residency(json_object_object_get(fractions, metric_names[METRIC_CACHE_RESIDENCY]),
                       point_bytes_moved(point));
    point->line_utilization = get_amount(
        json_object_object_get(fractions, metric_names[METRIC_CACHE_LINE_UTILIZATION]), "value");
}

/* A record that was converted from CSV has ratios but no totals. carm-roofline writes 0 for a ratio
 * whose divisor is 0. */
static void read_ratios(json_object *object, struct point *point)
{
    /* Only carm writes `counts`, and it writes a rate wherever it trusts the time. */
    bool has_lost_rates = json_object_object_get(object, "counts") && !isnan(point->flops) &&
                          !json_object_object_get(object, "flops_per_second");

    point->lacks_rates = has_lost_rates || (point->quality & QUALITY_FEW_SAMPLES);
    point_set_ratios(point);
    if (point->runtime_s != 0) {
        point->flops_per_second =
            either(get_amount(object, "flops_per_second"), point->flops_per_second);
        point->bytes_per_second = either(get_amount(object, "bandwidth"), point->bytes_per_second);
    }
    point->intensity = point_ratio(point_flops_done(point), point_bytes_moved(point));
    if (point_bytes_moved(point) != 0)
        point->intensity = either(get_amount(object, "arithmetic_intensity"), point->intensity);
}

static void read_counts(json_object *object, struct point *point)
{
    const double largest = 0x1p63;

    /* Functions and loops have samples, and a num_regions of 0. */
    point->calls = get_count(object, "calls", largest);
    if (point->calls == 0)
        point->calls = get_count(object, "num_regions", largest);
    point->samples = get_count(object, "samples", largest);
    point->ranks = get_count(object, "num_ranks", INT32_MAX);
    point->threads = get_count(object, "num_threads", INT32_MAX);
    point->hosts = (uint32_t)get_count(object, "num_hosts", INT32_MAX) ?: 1;
    point->cpu_s = either(get_amount(object, "cpu_s"), 0);
    point->usable.cpus = either(get_amount(object, "usable_cpus_per_host"), 0);
    point->usable.cores = either(get_amount(object, "usable_cores_per_host"), point->usable.cpus);
    point->busy_threads = get_count(object, "busy_threads_per_host", INT32_MAX);
    if (point->busy_threads == 0)
        point->busy_threads = howmany(point->threads, point->hosts);
}

/* carm-roofline writes no quality. Its hardware methods estimate bytes, and it writes 0 for what it
 * did not count. */
static void add_implied_quality(json_object *metadata, struct point *point)
{
    const char *method = json_get_text(metadata, "method") ?: "";

    if (point->flops == 0) {
        point->flops = point->flops_per_second = point->intensity = NAN;
        point->quality |= QUALITY_FLOPS_MISSING;
    }
    if (point->bytes == 0) {
        point->bytes = point->bytes_per_second = point->intensity = NAN;
        point->quality |= QUALITY_BYTES_MISSING;
    } else if (text_starts_with(method, "PAPI") || text_starts_with(method, "perf") ||
               strcmp(method, "PMU") == 0) {
        point->quality |= QUALITY_BYTES_ESTIMATED;
    }
}

static uint32_t read_precision_bits(json_object *object, json_object *metadata,
                                    const struct point *point)
{
    uint32_t bits = get_count(object, "precision_bits", UINT8_MAX);
    int type = json_get_choice(metadata, "precision", data_type_names);

    if (bits)
        return bits;
    if (type == TYPE_BF16)
        return 16;
    /* The rest is x87 or 16-bit, and only the names of the counts tell which. */
    if (point->mix[MIX_F32] + point->mix[MIX_F64] < 1.0 / 3)
        return json_object_object_get(json_object_object_get(object, "counts"), "flops_x87") ? 80
                                                                                             : 16;
    return point->mix[MIX_F32] > point->mix[MIX_F64] || type == TYPE_F32 ? 32 : 0;
}

static int add_point(json_object *object, json_object *metadata, struct points *points)
{
    const struct code_place place = code_place_get(object);
    struct point point = {
        .flops = get_amount(object, "total_flops"),
        .bytes = get_amount(object, "total_bytes"),
        .runtime_s = get_amount(object, "runtime_s"),
        .overhead_s = get_amount(object, "overhead_estimate_s"),
        .time_s = get_amount(object, "time_s"),
        .quality = read_quality(json_object_object_get(object, "quality")),
    };

    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point.mix[part] = get_amount(json_object_object_get(object, "mix"), mix_part_names[part]);
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        point.time_parts[part] =
            get_amount(json_object_object_get(object, "time_parts_s"), time_part_names[part]);
    point.precision_bits = read_precision_bits(object, metadata, &point);
    point.flops_range = get_range(object, "total_flops_range", point.flops);
    point.bytes_range = get_range(object, "total_bytes_range", point.bytes);
    read_ratios(object, &point);
    read_metrics(object, &point);
    read_counts(object, &point);
    if (!json_object_object_get(object, "quality"))
        add_implied_quality(metadata, &point);
    if (place.function && code_place_copy(&place, &point.place))
        return -ENOMEM;
    point.label = strdup(json_get_text(object, "label") ?: "");
    return points_append(points, &point);
}

/* A record has no totals. Regions are taken to follow each other, and ranks and threads to overlap.
 * Regions may also nest, and then a sum would count some work twice. */
static void add_up(struct view *view, double threads)
{
    enum aggregation mode = view->aggregation;
    double seconds = 0, longest = 0, flops = 0, bytes = 0;

    for (size_t i = 0; i < view->points.count; i++) {
        const struct point *point = &view->points.items[i];

        seconds += point->runtime_s;
        longest = fmax(longest, point->runtime_s);
        flops += point->flops;
        bytes += point->bytes;
    }
    if (mode == AGGREGATE_REGION_MERGED || (mode == AGGREGATE_REGION_PER_THREAD && threads == 1))
        view->total_s = seconds;
    if (mode == AGGREGATE_GLOBAL || mode == AGGREGATE_RANK || mode == AGGREGATE_THREAD)
        view->total_s = longest;
    if (mode == NO_AGGREGATION || mode == AGGREGATE_REGION_MERGED ||
        mode == AGGREGATE_REGION_PER_THREAD)
        return;
    view->total_flops = flops;
    view->total_bytes = bytes;
}

int view_from_record(json_object *record, struct view *view)
{
    json_object *points = json_object_object_get(record, "points");
    json_object *metadata = json_object_object_get(record, "metadata");
    int result = 0;

    *view = view_empty(aggregation_named(json_get_text(record, "aggregation")));
    for (size_t i = 0; result == 0 && i < json_get_length(points); i++)
        result = add_point(json_object_array_get_idx(points, i), metadata, &view->points);
    if (result == 0)
        result = points_name(&view->points, json_get_text(metadata, "name") ?: "");
    if (result == 0)
        add_up(view, json_get_number(metadata, "total_threads"));
    else
        view_clear(view);
    return result;
}

struct record_search {
    const struct stored_run *run;
    struct view *view;
};

enum { RECORD_FOUND = -EEXIST };

static int take_if_wanted(json_object *record, void *context)
{
    const struct record_search *search = context;

    if (stored_run_checksum(record) != search->run->checksum)
        return 0;
    int result = view_from_record(record, search->view);
    return result ? result : RECORD_FOUND;
}

int view_from_stored_run(const struct stored_run *run, struct view *view)
{
    struct record_search search = { run, view };
    struct jsonl_reader reader = { .visit = take_if_wanted, .context = &search };
    char *path = text_format("%s/" APPLICATIONS_FILE, run->folder);
    FILE *file = path ? fopen(path, "re") : NULL;
    int result = file ? 0 : -errno;

    *view = view_empty(aggregation_named(run->aggregation));
    free(path);
    if (result)
        return result;
    fseeko(file, run->offset, SEEK_SET);
    result = jsonl_read_on(file, &reader);
    /* It has moved up if a run before it was removed meanwhile. */
    if (result == 0) {
        rewind(file);
        result = jsonl_read_on(file, &reader);
    }
    fclose(file);
    if (result == 0)
        return -ESTALE;
    return result == RECORD_FOUND ? 0 : result;
}
