/* Records, as the first CARM tool's rows. */
#include <libgen.h>
#include <math.h>

#include "cli/convert/conversion.h"
#include "cli/convert/legacy.h"
#include "cli/formats/csv_writer.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/jsonl.h"
#include "common/store/benchmarks.h"

struct measurement {
    struct roof_sample sample;
    double per_cycle, size_bytes; /* 0 if unknown */
};

struct writing {
    struct conversion *conversion;
    const char *machine;
    json_object *last_source; /* the records of one row follow each other */
    struct measurement *measurements;
    size_t measurement_count;
    size_t reduced, left_out; /* records that lose fields; points and records without a place */
};

static const char *text_of(json_object *object, const char *key)
{
    return json_get_text(object, key) ?: "";
}

static void put_texts(struct csv_writer *csv, json_object *list)
{
    for (size_t i = 0; i < json_get_length(list); i++)
        csv_put_text(csv, json_object_get_string(json_object_array_get_idx(list, i)));
    csv_end_row(csv);
}

static void put_roofline_headers(struct csv_writer *csv, const char *machine, json_object *preamble)
{
    if (json_get_length(preamble))
        put_texts(csv, preamble);
    else
        csv_put_row(csv,
                    (const char *[]){ "Name:",    machine,  "L1 Size:", "0",    "L2 Size:", "0",
                                      "L3 Size:", "0",      "",         "L1",   "L1",       "L2",
                                      "L2",       "L3",     "L3",       "DRAM", "DRAM",     "FP",
                                      "FP",       "FP FMA", "FP_FMA",   NULL });
    csv_put_row(csv, roofline_headers);
}

/* `source` is the record's legacy_source, or NULL. */
static int start_row(struct writing *writing, bool is_roofline, json_object *source,
                     struct csv_writer *csv)
{
    struct converted_file *file = conversion_file(
        writing->conversion,
        is_roofline ? text_format("roofline/%s" ROOFLINE_SUFFIX, writing->machine)
                    : text_format("applications/%s" APPLICATIONS_SUFFIX, writing->machine));

    if (!file)
        return -ENOMEM;
    *csv = (struct csv_writer){ .file = file->stream };
    if (file->entries == 0 && is_roofline)
        put_roofline_headers(csv, writing->machine, json_object_object_get(source, "preamble"));
    else if (file->entries == 0)
        csv_put_row(csv, application_headers);
    file->entries++;
    return 0;
}

static void put_date(struct csv_writer *csv, const char *timestamp)
{
    char date[sizeof("2000-01-01 00:00:00")];

    text_copy(date, sizeof(date), timestamp);
    if (strchr(date, 'T'))
        *strchr(date, 'T') = ' ';
    csv_put_text(csv, date);
}

static int restore_row(struct writing *writing, json_object *source, bool is_roofline)
{
    struct csv_writer csv;

    if (is_roofline && json_object_equal(source, writing->last_source))
        return 0;
    json_object_put(writing->last_source);
    writing->last_source = json_object_get(source);
    int result = start_row(writing, is_roofline, source, &csv);
    if (result == 0)
        put_texts(&csv, json_object_object_get(source, "row"));
    return result;
}

static int put_point(struct writing *writing, json_object *metadata, json_object *point)
{
    double intensity = json_get_number(point, "arithmetic_intensity");
    double gflops = json_get_number(point, "flops_per_second") / 1e9;
    struct csv_writer csv;

    if (!isfinite(intensity + gflops)) {
        writing->left_out++;
        return 0;
    }
    if (start_row(writing, false, NULL, &csv))
        return -ENOMEM;
    put_date(&csv, text_of(metadata, "date"));
    csv_put_text(&csv, text_of(metadata, "method"));
    csv_put_text(&csv, text_of(point, "label"));
    csv_put_text(&csv, name_to_legacy(text_of(metadata, "isa")));
    csv_put_text(&csv, name_to_legacy(text_of(metadata, "precision")));
    csv_put_number(&csv, fmax(json_get_number(point, "num_threads"), 0));
    csv_put_number(&csv, intensity);
    csv_put_number(&csv, gflops);
    csv_put_number(&csv, fmax(json_get_number(point, "bandwidth") / 1e9, 0));
    csv_put_number(&csv, fmax(json_get_number(point, "runtime_s"), 0));
    csv_end_row(&csv);
    return 0;
}

static int add_measurement(struct writing *writing, json_object *record)
{
    struct measurement added = {
        .per_cycle = fmax(json_get_number(record, "ipc"), 0),
        .size_bytes = fmax(json_get_number(record, "size_per_thread_bytes"), 0),
    };
    const struct roof_sample *sample = &added.sample;
    enum benchmark_kind kind = benchmark_read(record, &added.sample);

    if (kind == BENCHMARK_INVALID)
        return -EINVAL;
    if (kind == BENCHMARK_CEILING && !sample->pattern.in_place && sample->level != LEVEL_L4 &&
        sample->operation != OP_FMA_ADD)
        return ARRAY_APPEND(writing->measurements, writing->measurement_count, added);
    writing->left_out++;
    return 0;
}

static int visit_record(json_object *record, void *context)
{
    struct writing *writing = context;
    json_object *source = json_object_object_get(record, "legacy_source");
    json_object *points = json_object_object_get(record, "points");
    json_object *metadata = json_object_object_get(record, "metadata");
    size_t cells = json_get_length(json_object_object_get(source, "row"));
    int result = 0;

    if (cells == (metadata ? APP_COLUMN_COUNT : ROOF_COLUMN_COUNT))
        return restore_row(writing, source, !metadata);
    writing->reduced++;
    if (!metadata)
        return add_measurement(writing, record);
    for (size_t i = 0; result == 0 && i < json_get_length(points); i++)
        result = put_point(writing, metadata, json_object_array_get_idx(points, i));
    return result;
}

/* 0 for the measurements of one roof by one command. */
static int compare_groups(const struct measurement *a, const struct measurement *b)
{
    return strcmp(a->sample.timestamp, b->sample.timestamp)
               ?: roof_sample_compare_roofs(&a->sample, &b->sample);
}

static int compare_measurements(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;

    return compare_groups(a, b) ?: roof_sample_compare(&a->sample, &b->sample);
}

/* What a row is made of. A measurement that is absent is zeroed. */
struct roof_row {
    struct roof_sample key;
    struct measurement levels[LEVEL_COUNT], peaks[OP_COUNT];
};

static void put_rate(struct csv_writer *csv, const struct measurement *measurement)
{
    csv_put_number(csv, measurement->sample.rate / 1e9);
    csv_put_number(csv, measurement->per_cycle);
}

static int put_roof_row(struct writing *writing, const struct roof_row *row,
                        enum operation operation)
{
    struct csv_writer csv;

    if (start_row(writing, true, NULL, &csv))
        return -ENOMEM;
    put_date(&csv, row->key.timestamp);
    csv_put_text(&csv, name_to_legacy(isa_names[row->key.isa]));
    csv_put_text(&csv, name_to_legacy(data_type_names[row->key.type]));
    csv_put_number(&csv, row->key.threads);
    csv_put_number(&csv, row->key.pattern.loads);
    csv_put_number(&csv, row->key.pattern.stores);
    csv_put_text(&csv, "No");
    csv_put_number(&csv, row->levels[LEVEL_DRAM].size_bytes);
    csv_put_text(&csv, operation_names[operation]);
    for (size_t i = 0; i < LEGACY_LEVEL_COUNT; i++)
        put_rate(&csv, &row->levels[legacy_levels[i]]);
    put_rate(&csv, &row->peaks[operation]);
    put_rate(&csv, operation == OP_FMA ? &(struct measurement){ 0 } : &row->peaks[OP_FMA]);
    csv_end_row(&csv);
    return 0;
}

/* A row has room for one ratio, and for one operation beside FMA. */
static int put_ratio(struct writing *writing, const struct measurement *first,
                     const struct measurement *end, struct access_pattern pattern)
{
    struct roof_row row = { .key = first->sample };
    bool is_written = false;

    row.key.pattern = pattern;
    for (const struct measurement *next = first; next < end; next++) {
        if (!next->sample.is_memory)
            row.peaks[next->sample.operation] = *next;
        else if (access_pattern_equal(next->sample.pattern, pattern))
            row.levels[next->sample.level] = *next;
    }
    for (enum operation operation = 0; operation <= OP_FMA; operation++) {
        if (operation < OP_FMA ? row.peaks[operation].sample.rate == 0 : is_written)
            continue;
        if (put_roof_row(writing, &row, operation))
            return -ENOMEM;
        is_written = true;
    }
    return 0;
}

static int put_group(struct writing *writing, const struct measurement *first,
                     const struct measurement *end)
{
    int result = 0;

    /* Peaks sort first, so this group has no bandwidth, and any ratio will do. */
    if (!end[-1].sample.is_memory)
        return put_ratio(writing, first, end, (struct access_pattern){ .loads = 2, .stores = 1 });
    for (const struct measurement *next = first; result == 0 && next < end; next++) {
        const struct measurement *same = first;

        while (!access_pattern_equal(same->sample.pattern, next->sample.pattern))
            same++;
        if (same == next && next->sample.is_memory)
            result = put_ratio(writing, first, end, next->sample.pattern);
    }
    return result;
}

static int put_measurements(struct writing *writing)
{
    const struct measurement *items = writing->measurements;
    size_t count = writing->measurement_count;
    int result = 0;

    if (count)
        qsort(writing->measurements, count, sizeof(*items), compare_measurements);
    for (size_t first = 0, end = 0; result == 0 && first < count; first = end) {
        while (end < count && compare_groups(&items[first], &items[end]) == 0)
            end++;
        result = put_group(writing, items + first, items + end);
    }
    return result;
}

static int judge_losses(const struct writing *writing, const char *path,
                        const struct jsonl_reader *reader)
{
    bool is_allowed = writing->conversion->allow_lossy;

    if (reader->bad_lines) {
        log_line(LOG_ERRORS, is_allowed ? "warning: " : "error: ",
                 "%s, line %zu is no usable record (lines like it: %zu)", path,
                 reader->first_bad_lines[0], reader->bad_lines);
    } else if (writing->reduced && !is_allowed) {
        log_error("CSV has no room for most fields of the records in %s, such as totals and calls",
                  path);
    }
    if (is_allowed && writing->left_out)
        log_warning("%s: left out what has no row in CSV: %zu, such as sweeps, mixed series and "
                    "points without FLOPs",
                    path, writing->left_out);
    if (is_allowed || !(reader->bad_lines || writing->reduced))
        return 0;
    log_hint("give --allow-lossy to convert the rest; the input is not changed");
    return -EINVAL;
}

int convert_jsonl(struct conversion *conversion, const char *path)
{
    struct writing writing = { .conversion = conversion };
    struct jsonl_reader reader = { .visit = visit_record, .context = &writing };
    char *absolute = realpath(path, NULL);
    FILE *file = absolute ? fopen(absolute, "re") : NULL;
    int result = -errno;

    if (file) {
        writing.machine = text_base_name(dirname(absolute));
        result = jsonl_read_on(file, &reader);
        fclose(file);
    }
    if (result)
        log_error("cannot read %s: %s; check the path", path, strerror(-result));
    else
        result = put_measurements(&writing) ?: judge_losses(&writing, path, &reader);
    json_object_put(writing.last_source);
    free(writing.measurements);
    free(absolute);
    return result;
}
