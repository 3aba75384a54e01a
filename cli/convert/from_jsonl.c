/* Records, as the first CARM tool's rows. */
#include <libgen.h>
#include <math.h>
#include <sys/param.h>

#include "cli/convert/conversion.h"
#include "cli/convert/legacy.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/store/benchmarks.h"
#include "common/store/legacy_names.h"
#include "common/store/record_flaws.h"

enum { ALL_DIGITS = 15 };

/* A peak or a bandwidth that has a place in a row. */
struct stored_rate {
    struct measured_rate measured;
    double per_cycle, size_bytes; /* 0 if unknown */
};

struct jsonl_input {
    struct conversion *conversion;
    const char *machine;
    struct jsonl_reader reader;
    struct record_flaw first_flaw; /* its line is 0 if there is none */
    json_object *last_source;      /* the records of one row follow each other */
    struct stored_rate *rates;
    size_t rate_count;
    size_t reduced, left_out; /* records that lose fields; points and records without a place */
};

/* A list of a legacy_source, as a row. */
struct source_row {
    char *cells[ROOF_COLUMN_COUNT];
    struct csv_row row;
};

static const struct csv_row no_row;

static const char *text_of(json_object *object, const char *key)
{
    return json_get_text(object, key) ?: "";
}

/* The cells are borrowed from the list, and any beyond the layout's are left out. */
static void read_source_row(json_object *list, struct source_row *out)
{
    out->row = (struct csv_row){ .cells = out->cells,
                                 .count = MIN(json_get_length(list), ROOF_COLUMN_COUNT) };
    for (size_t i = 0; i < out->row.count; i++)
        out->cells[i] = (char *)(json_object_get_string(json_object_array_get_idx(list, i)) ?: "");
}

/* Borrowed, with its headings written; NULL when out of memory. */
static struct converted_file *open_applications(const struct jsonl_input *input)
{
    struct converted_file *file = conversion_file(
        input->conversion, text_format("applications/%s" APPLICATIONS_SUFFIX, input->machine));

    if (file && file->entries == 0)
        csv_put_row(&(struct csv_writer){ .file = file->stream }, application_headers);
    return file;
}

static struct converted_file *open_roofline(const struct jsonl_input *input,
                                            const struct csv_row *preamble)
{
    struct converted_file *file = conversion_file(
        input->conversion, text_format("roofline/%s" ROOFLINE_SUFFIX, input->machine));

    if (file && file->entries == 0) {
        struct csv_writer csv = { .file = file->stream };

        csv_put_row(&csv, legacy_preamble_from(preamble, input->machine).cells);
        csv_put_row(&csv, roofline_headers);
    }
    return file;
}

/* Writes the row that a record was made from. carm-roofline keeps it in the order of its file.
 * Returns 0, -ENOMEM, or -ENOENT unless `source` has a row with just the layout's columns. */
static int restore_row(struct jsonl_input *input, json_object *source, bool is_roofline)
{
    const char *const *headers = is_roofline ? roofline_headers : application_headers;
    size_t count = is_roofline ? ROOF_COLUMN_COUNT : APP_COLUMN_COUNT, columns[ROOF_COLUMN_COUNT];
    json_object *metadata = json_object_object_get(source, "metadata");
    struct source_row preamble, header, values;

    /* The first release of carm wrote no metadata, and its rows are in the usual order. */
    read_source_row(metadata ?: json_object_object_get(source, "preamble"), &preamble);
    read_source_row(json_object_object_get(source, "headers"), &header);
    read_source_row(json_object_object_get(source, "row"), &values);
    if (json_get_length(json_object_object_get(source, "row")) != count ||
        legacy_find_columns(&header.row, metadata ? &preamble.row : &no_row, headers, columns))
        return -ENOENT;
    if (is_roofline && json_object_equal(source, input->last_source))
        return 0;
    json_object_put(input->last_source);
    input->last_source = json_object_get(source);

    struct converted_file *file =
        is_roofline ? open_roofline(input, &preamble.row) : open_applications(input);
    if (!file)
        return -ENOMEM;
    struct csv_writer csv = { .file = file->stream };
    for (size_t i = 0; i < count; i++)
        csv_put_text(&csv, csv_cell(&values.row, columns[i]));
    csv_end_row(&csv);
    file->entries++;
    return 0;
}

static int put_point(struct jsonl_input *input, json_object *metadata, json_object *point)
{
    double intensity = json_get_number(point, "arithmetic_intensity");
    double gflops = json_get_number(point, "flops_per_second") / 1e9;

    /* carm-roofline refuses a file that has an intensity of 0. */
    if (!isfinite(intensity + gflops) || intensity <= 0) {
        input->left_out++;
        return 0;
    }
    struct converted_file *file = open_applications(input);
    if (!file)
        return -ENOMEM;
    struct csv_writer csv = { .file = file->stream };
    legacy_put_date(&csv, text_of(metadata, "date"));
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
    file->entries++;
    return 0;
}

static int add_rate(json_object *record, void *context)
{
    struct jsonl_input *input = context;
    struct stored_rate added = {
        .per_cycle = fmax(json_get_number(record, "ipc"), 0),
        .size_bytes = fmax(json_get_number(record, "size_per_thread_bytes"), 0),
    };
    const struct measured_rate *measured = &added.measured;
    enum benchmark_kind kind = benchmark_read(record, &added.measured);

    if (kind == BENCHMARK_INVALID)
        return -EINVAL;
    if (kind == BENCHMARK_CEILING && !measured->pattern.in_place && measured->level != LEVEL_L4 &&
        measured->operation != OP_FMA_ADD)
        return ARRAY_APPEND(input->rates, input->rate_count, added);
    input->left_out++;
    return 0;
}

static int visit_line(json_object *record, void *context)
{
    struct jsonl_input *input = context;
    json_object *points = json_object_object_get(record, "points");
    json_object *metadata = json_object_object_get(record, "metadata");
    struct record_flaw flaw = { .line = input->reader.line };

    int result = restore_row(input, json_object_object_get(record, "legacy_source"), !metadata);
    if (result != -ENOENT)
        return result;
    if (record_has_flaw(record, flaw.message)) {
        if (input->first_flaw.line == 0)
            input->first_flaw = flaw;
        return -EINVAL;
    }
    input->reduced++;
    if (!metadata)
        return benchmark_visit_records(record, add_rate, input);
    for (size_t i = 0; i < json_get_length(points); i++) {
        result = put_point(input, metadata, json_object_array_get_idx(points, i));
        if (result)
            return result;
    }
    return 0;
}

/* 0 for the rates of one roof by one command. */
static int compare_groups(const struct stored_rate *a, const struct stored_rate *b)
{
    int order = strcmp(a->measured.timestamp, b->measured.timestamp);

    return order ? order : measured_rate_compare_roofs(&a->measured, &b->measured);
}

static int compare_rates(const void *left, const void *right)
{
    const struct stored_rate *a = left, *b = right;
    int order = compare_groups(a, b);

    return order ? order : measured_rate_compare(&a->measured, &b->measured);
}

static int put_ratio(const struct jsonl_input *input, const struct stored_rate *first,
                     const struct stored_rate *end, struct access_pattern pattern)
{
    struct converted_file *file = open_roofline(input, &no_row);
    struct legacy_roof roof = { .timestamp = first->measured.timestamp,
                                .isa = first->measured.isa,
                                .type = first->measured.type,
                                .threads = first->measured.threads,
                                .pattern = pattern };

    if (!file)
        return -ENOMEM;
    for (const struct stored_rate *next = first; next < end; next++) {
        struct legacy_rate rate = { next->measured.rate, next->per_cycle };

        if (!next->measured.is_memory) {
            roof.peaks[next->measured.operation] = rate;
        } else if (access_pattern_equal(next->measured.pattern, pattern)) {
            roof.levels[next->measured.level] = rate;
            if (next->measured.level == LEVEL_DRAM)
                roof.dram_bytes = next->size_bytes;
        }
    }
    file->entries +=
        legacy_put_roof(&(struct csv_writer){ .file = file->stream }, &roof, ALL_DIGITS);
    return 0;
}

static int put_group(const struct jsonl_input *input, const struct stored_rate *first,
                     const struct stored_rate *end)
{
    int result = 0;

    /* Peaks sort first, so this group has no bandwidth, and any ratio will do. */
    if (!end[-1].measured.is_memory)
        return put_ratio(input, first, end, (struct access_pattern){ .loads = 2, .stores = 1 });
    for (const struct stored_rate *next = first; result == 0 && next < end; next++) {
        const struct stored_rate *same = first;

        while (!access_pattern_equal(same->measured.pattern, next->measured.pattern))
            same++;
        if (same == next && next->measured.is_memory)
            result = put_ratio(input, first, end, next->measured.pattern);
    }
    return result;
}

static int put_rates(struct jsonl_input *input)
{
    const struct stored_rate *rates = input->rates;
    size_t count = input->rate_count;
    int result = 0;

    if (count)
        qsort(input->rates, count, sizeof(*rates), compare_rates);
    for (size_t first = 0, end = 0; result == 0 && first < count; first = end) {
        while (end < count && compare_groups(&rates[first], &rates[end]) == 0)
            end++;
        result = put_group(input, rates + first, rates + end);
    }
    return result;
}

static int check_losses(const struct jsonl_input *input, const char *path)
{
    const struct jsonl_reader *reader = &input->reader;
    bool is_allowed = input->conversion->allow_lossy;

    if (reader->bad_lines) {
        log_line(LOG_ERRORS, is_allowed ? "warning: " : "error: ",
                 "%s, line %zu is no usable record (lines like it: %zu)", path,
                 reader->first_bad_lines[0], reader->bad_lines);
        if (input->first_flaw.line)
            log_hint("line %zu: %s", input->first_flaw.line, input->first_flaw.message);
    } else if (input->reduced && !is_allowed) {
        log_error("CSV has no room for most fields of the records in %s, such as totals and calls",
                  path);
    }
    if (is_allowed && input->left_out)
        log_warning("%s: left out what has no row in CSV: %zu, such as sweeps, mixed series and "
                    "points without FLOPs",
                    path, input->left_out);
    if (is_allowed || !(reader->bad_lines || input->reduced))
        return 0;
    log_hint("give --allow-lossy to convert the rest; the input is not changed");
    return -EINVAL;
}

int convert_jsonl(struct conversion *conversion, const char *path)
{
    struct jsonl_input input = { .conversion = conversion,
                                 .reader = { .visit = visit_line, .context = &input } };
    char *absolute = realpath(path, NULL);
    int result = -errno;

    if (absolute) {
        input.machine = text_base_name(dirname(absolute));
        result = jsonl_read_path(path, &input.reader);
    }
    if (result)
        log_error("cannot read %s: %s; check the path", path, strerror(-result));
    if (result == 0)
        result = put_rates(&input);
    if (result == 0)
        result = check_losses(&input, path);
    json_object_put(input.last_source);
    free(input.rates);
    free(absolute);
    return result;
}
