#include "common/analysis/mark.h"

#include <sys/param.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/files/jsonl.h"
#include "common/store/store.h"

static struct marks unknown_totals(void)
{
    struct marks marks = {
        .total_s = NAN, .total_flops = NAN, .total_bytes = NAN, .busy_threads = NAN
    };

    time_parts_forget(marks.total_parts);
    return marks;
}

static double busy_threads_of(const struct point *point)
{
    return (double)point->busy_threads * MAX(point->hosts, 1);
}

/* Takes the point's label. */
static struct mark mark_from_point(struct point *point)
{
    const struct cache_traffic *traffic = &point->traffic;
    struct mark mark = {
        .label = point->label,
        .flops = point->flops,
        .bytes = point->bytes,
        .seconds = point->runtime_s,
        .overhead_s = point->overhead_s,
        .intensity = point_intensity(point),
        .flops_per_second = point_flops_per_second(point),
        .bytes_per_second = point_bytes_per_second(point),
        .end_s = point->time_s,
        .calls = point->calls ? (double)point->calls : NAN,
        .samples = point->samples ? (double)point->samples : NAN,
        .ranks = point->ranks,
        .threads = point->threads,
        .busy_threads = busy_threads_of(point),
        .line_utilization = point_line_utilization(point),
        .quality = point->quality,
        .verdict_input = verdict_input_from(point),
    };

    point->label = NULL;
    /* Without memory the mark does without its place. */
    if (point->place.function)
        (void)code_place_copy(&point->place, &mark.place);
    memcpy(mark.mix, point->mix, sizeof(mark.mix));
    memcpy(mark.time_parts, point->time_parts, sizeof(mark.time_parts));
    if (cache_traffic_gives(traffic, METRIC_CACHE_RESIDENCY) && point->bytes > 0)
        mark.cache_levels = traffic->levels;
    for (unsigned level = 0; mark.cache_levels && level <= mark.cache_levels; level++)
        mark.residency[level] = traffic->served[level] / point->bytes;
    return mark;
}

int marks_from_samples(struct samples *samples, enum aggregation mode, const char *app_name,
                       struct marks *marks)
{
    struct points global = { 0 }, points = { 0 };
    int result = aggregate(samples, AGGREGATE_GLOBAL, "", &global)
                     ?: aggregate(samples, mode, app_name, &points);

    *marks = unknown_totals();
    marks->items = calloc(points.count + 1, sizeof(struct mark));
    if (global.count) {
        marks->total_s = global.items->runtime_s;
        marks->total_flops = global.items->flops;
        marks->total_bytes = global.items->bytes;
        marks->busy_threads = busy_threads_of(global.items);
        memcpy(marks->total_parts, global.items->time_parts, sizeof(marks->total_parts));
    }
    for (size_t i = 0; marks->items && i < points.count; i++)
        marks->items[marks->count++] = mark_from_point(&points.items[i]);
    points_free(&points);
    points_free(&global);
    return marks->items ? result : -ENOMEM;
}

/* NaN unless it is finite and not negative. */
static double get_amount(json_object *object, const char *key)
{
    double amount = json_get_number(object, key);

    return isfinite(amount) && amount >= 0 ? amount : NAN;
}

static double either(double preferred, double fallback)
{
    return isnan(preferred) ? fallback : preferred;
}

static uint32_t read_quality(json_object *words)
{
    uint32_t quality = 0;

    for (size_t i = 0; i < json_get_length(words); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(words, i));

        for (size_t known = 0; word && known < QUALITY_WORD_COUNT; known++)
            quality |= strcmp(word, quality_words[known].word) == 0 ? quality_words[known].flag : 0;
    }
    return quality;
}

static struct cache_traffic read_traffic(json_object *fractions, double bytes)
{
    json_object *shares = json_object_object_get(fractions, metric_names[METRIC_CACHE_RESIDENCY]);
    struct cache_traffic traffic = { .levels = json_object_object_get(shares, "l3plus") ? 2 : 3 };

    for (unsigned level = 0; level <= traffic.levels; level++) {
        traffic.served[level] = bytes * get_amount(shares, cache_traffic_bucket(&traffic, level));
        if (isnan(traffic.served[level]))
            return (struct cache_traffic){ 0 };
    }
    return traffic;
}

/* What a record's metadata says of all its points. */
struct provenance {
    unsigned precision_bits;
    bool used_hardware;
};

/* carm-roofline writes no quality. Its hardware methods estimate bytes, and it writes 0 for what it
 * did not count. */
static void add_implied_quality(struct mark *mark, const struct provenance *provenance)
{
    if (mark->flops == 0) {
        mark->flops = mark->flops_per_second = mark->intensity = mark->verdict_input.flops = NAN;
        mark->quality |= QUALITY_FLOPS_MISSING;
    }
    if (mark->bytes == 0) {
        mark->bytes = mark->bytes_per_second = mark->intensity = mark->verdict_input.bytes = NAN;
        mark->quality |= QUALITY_BYTES_MISSING;
    } else if (provenance->used_hardware) {
        mark->quality |= QUALITY_BYTES_ESTIMATED;
    }
}

/* Only carm writes `counts`, and it writes a rate wherever it trusts the time. */
static bool was_stored_without_rates(json_object *object, const struct point *point)
{
    return (point->quality & QUALITY_FEW_SAMPLES) ||
           (json_object_object_get(object, "counts") && !isnan(point->flops) &&
            !json_object_object_get(object, "flops_per_second"));
}

/* A record that was converted from CSV has rates but no totals. */
static struct mark mark_from_json(json_object *object, const struct provenance *provenance)
{
    json_object *fractions = json_object_object_get(object, "optional_fractions");
    double seconds = get_amount(object, "runtime_s"), threads = get_amount(object, "num_threads");
    double flops = get_amount(object, "total_flops"), bytes = get_amount(object, "total_bytes");
    struct point point = {
        .label = strdup(json_get_text(object, "label") ?: ""),
        .flops = either(flops, get_amount(object, "flops_per_second") * seconds),
        .bytes = either(bytes, get_amount(object, "bandwidth") * seconds),
        .runtime_s = seconds,
        .overhead_s = get_amount(object, "overhead_estimate_s"),
        .place = code_place_get(object),
        .time_s = get_amount(object, "time_s"),
        .busy_threads = threads <= INT32_MAX ? (uint32_t)threads : 0,
        .precision_bits = provenance->precision_bits,
        .quality = read_quality(json_object_object_get(object, "quality")),
    };

    for (size_t part = 0; part < MIX_PART_COUNT; part++)
        point.mix[part] = get_amount(json_object_object_get(object, "mix"), mix_part_names[part]);
    for (size_t part = 0; part < TIME_PART_COUNT; part++)
        point.time_parts[part] =
            get_amount(json_object_object_get(object, "time_parts_s"), time_part_names[part]);
    point.lacks_rates = was_stored_without_rates(object, &point);
    point.traffic = read_traffic(fractions, point.bytes);
    if (point.mix[MIX_F32] > point.mix[MIX_F64])
        point.precision_bits = 32;
    struct mark mark = mark_from_point(&point);
    mark.flops = flops;
    mark.bytes = bytes;
    /* carm-roofline writes 0 for a ratio whose divisor is 0. */
    if (point.bytes != 0)
        mark.intensity = either(get_amount(object, "arithmetic_intensity"), mark.intensity);
    if (seconds != 0) {
        mark.flops_per_second =
            either(get_amount(object, "flops_per_second"), mark.flops_per_second);
        mark.bytes_per_second = either(get_amount(object, "bandwidth"), mark.bytes_per_second);
    }
    /* Functions and loops have samples, and a num_regions of 0. */
    double calls = either(get_amount(object, "calls"), get_amount(object, "num_regions"));
    mark.calls = calls > 0 ? calls : NAN;
    mark.samples = get_amount(object, "samples");
    mark.ranks = get_amount(object, "num_ranks");
    mark.threads = mark.busy_threads = threads;
    mark.line_utilization = get_amount(
        json_object_object_get(fractions, metric_names[METRIC_CACHE_LINE_UTILIZATION]), "value");
    if (!json_object_object_get(object, "quality"))
        add_implied_quality(&mark, provenance);
    return mark;
}

/* A record has no total. Regions are taken to follow each other; ranks and threads, to overlap. */
static double total_of_record(json_object *record, const struct marks *marks)
{
    int mode = json_get_choice(record, "aggregation", aggregation_names);
    double threads = json_get_number(json_object_object_get(record, "metadata"), "total_threads");
    double sum = 0, longest = 0;

    for (size_t i = 0; i < marks->count; i++) {
        sum += marks->items[i].seconds;
        longest = fmax(longest, marks->items[i].seconds);
    }
    if (mode == AGGREGATE_REGION_MERGED || (mode == AGGREGATE_REGION_PER_THREAD && threads == 1))
        return sum;
    return mode == AGGREGATE_GLOBAL || mode == AGGREGATE_RANK || mode == AGGREGATE_THREAD ? longest
                                                                                          : NAN;
}

/* Regions may nest, and then a sum would count some work twice. */
static void add_up_work(json_object *record, struct marks *marks)
{
    int mode = json_get_choice(record, "aggregation", aggregation_names);

    if (mode < 0 || mode == AGGREGATE_REGION_MERGED || mode == AGGREGATE_REGION_PER_THREAD)
        return;
    marks->total_flops = marks->total_bytes = 0;
    for (size_t i = 0; i < marks->count; i++) {
        marks->total_flops += marks->items[i].flops;
        marks->total_bytes += marks->items[i].bytes;
    }
}

int marks_from_record(json_object *record, struct marks *marks)
{
    static const char *const single[] = { "f32", NULL };
    json_object *points = json_object_object_get(record, "points");
    json_object *metadata = json_object_object_get(record, "metadata");
    const char *method = json_get_text(metadata, "method") ?: "";
    const struct provenance provenance = {
        .precision_bits = json_get_choice(metadata, "precision", single) == 0 ? 32 : 0,
        .used_hardware = text_starts_with(method, "PAPI") || text_starts_with(method, "perf") ||
                         strcmp(method, "PMU") == 0,
    };
    size_t count = json_get_length(points);

    *marks = unknown_totals();
    marks->items = calloc(MAX(count, 1), sizeof(struct mark));
    if (!marks->items)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        json_object *point = json_object_array_get_idx(points, i);

        if (!json_object_is_type(point, json_type_object))
            return -EINVAL;
        marks->items[marks->count++] = mark_from_json(point, &provenance);
        if (!marks->items[i].label)
            return -ENOMEM;
    }
    marks->total_s = total_of_record(record, marks);
    add_up_work(record, marks);
    return 0;
}

void marks_free(struct marks *marks)
{
    for (size_t i = 0; i < marks->count; i++) {
        free(marks->items[i].label);
        code_place_free(&marks->items[i].place);
    }
    free(marks->items);
    *marks = (struct marks){ 0 };
}

const char *mark_name(const struct mark *mark, const char *app_name)
{
    size_t length = strlen(app_name);

    if (strcmp(mark->label, length ? app_name : aggregation_names[AGGREGATE_GLOBAL]) == 0)
        return WHOLE_RUN_NAME;
    bool has_prefix =
        length && text_starts_with(mark->label, app_name) && mark->label[length] == '_';
    return mark->label + (has_prefix ? length + 1 : 0);
}

json_object *quality_to_json(uint32_t quality)
{
    json_object *words = json_object_new_array();

    for (size_t i = 0; i < QUALITY_WORD_COUNT; i++) {
        if (quality & quality_words[i].flag)
            json_put_text(words, NULL, quality_words[i].word);
    }
    return words;
}

json_object *mark_verdict_to_json(const struct mark *mark, const struct judge *judge)
{
    struct verdict_input input = mark->verdict_input;
    struct verdict verdict;

    input.precision_bits = input.precision_bits ?: judge->precision_bits;
    if (verdict_judge(&judge->roofs, &input, &verdict) != VERDICT_GIVEN)
        return NULL;
    json_object *object = json_object_new_object();
    json_put_text(object, "limit", verdict.limit);
    json_put_real(object, "headroom", verdict.headroom);
    json_put_text(object, "isa", isa_names[verdict.isa]);
    json_put_text(object, "type", data_type_names[verdict.type]);
    json_put_count(object, "threads", verdict.roof_threads);
    json_put_flag(object, "scaled", verdict.scaled);
    if (*verdict.remark)
        json_put_text(object, "remark", verdict.remark);
    return object;
}

static void put_code(json_object *object, const struct mark *mark)
{
    json_object *mix = NULL;

    if (mark->place.function && *mark->place.source)
        json_put_text(object, "source", mark->place.source);
    json_put_real(object, "samples", mark->samples);
    for (size_t part = 0; part < MIX_PART_COUNT; part++) {
        if (!(mark->mix[part] > 0))
            continue;
        mix = mix ?: json_put(object, "mix", json_object_new_object());
        json_put_real(mix, mix_part_names[part], mark->mix[part]);
    }
}

static void put_time(json_object *object, const struct mark *mark)
{
    enum time_part mostly = verdict_mostly(&mark->verdict_input);

    time_parts_put(object, "time_parts", mark->time_parts);
    if (mostly != TIME_OWN)
        json_put_text(object, "mostly", time_part_titles[mostly]);
    json_put_real(object, "overhead_estimate_seconds", mark->overhead_s);
}

json_object *mark_to_json(const struct mark *mark, double total_s, const struct judge *judge)
{
    const struct cache_traffic traffic = { .levels = mark->cache_levels };
    json_object *object = json_object_new_object();

    json_put_text(object, "label", mark->label);
    json_put_real(object, "intensity", mark->intensity);
    json_put_real(object, "gflops", mark->flops_per_second / 1e9);
    json_put_real(object, "gbps", mark->bytes_per_second / 1e9);
    json_put_real(object, "flops", mark->flops);
    json_put_real(object, "bytes", mark->bytes);
    json_put_real(object, "seconds", mark->seconds);
    put_time(object, mark);
    json_put_real(object, "share", point_ratio(mark->seconds, total_s));
    json_put_real(object, "calls", mark->calls);
    json_put_real(object, "ranks", mark->ranks);
    json_put_real(object, "threads", mark->threads);
    json_put_real(object, "busy_threads", mark->busy_threads);
    json_put_real(object, "line_utilization", mark->line_utilization);
    put_code(object, mark);
    json_put(object, "verdict", mark_verdict_to_json(mark, judge));
    json_object *shares =
        traffic.levels ? json_put(object, "residency", json_object_new_object()) : NULL;
    for (unsigned level = 0; shares && level <= traffic.levels; level++)
        json_put_real(shares, cache_traffic_bucket(&traffic, level), mark->residency[level]);
    json_put(object, "quality", quality_to_json(mark->quality));
    return object;
}
