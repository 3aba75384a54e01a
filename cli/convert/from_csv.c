/* The first CARM tool's rows, as records. Each record keeps its row, for the way back. */
#include <ctype.h>
#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "cli/convert/conversion.h"
#include "cli/convert/legacy.h"
#include "common/base/array.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"
#include "common/store/benchmarks.h"
#include "common/store/legacy_names.h"
#include "common/store/stored_runs.h"

struct legacy_file {
    struct csv_table table;
    bool is_roofline;
    const char *const *headers;
    const struct csv_row *header;
    struct csv_row preamble;           /* without cells if the file has none */
    size_t columns[ROOF_COLUMN_COUNT]; /* where the file has each of the headers */
    char *machine;
    struct converted_file *output;

    const struct csv_row *row; /* the one being read */
    char date[sizeof("2000-01-01T00:00:00")];
    int result; /* its first failure */
};

static char *cell(const struct legacy_file *file, unsigned column)
{
    return csv_cell(file->row, file->columns[column]);
}

static void note_failure(struct legacy_file *file, int error)
{
    if (file->result == 0)
        file->result = error;
}

static void refuse(struct legacy_file *file, unsigned column, const char *problem)
{
    if (file->result == 0)
        log_error("%s, line %zu: %s '%s' %s", file->table.path, file->row->line,
                  file->headers[column], cell(file, column), problem);
    note_failure(file, -EINVAL);
}

/* NaN if it is empty. */
static double amount(struct legacy_file *file, unsigned column)
{
    double number;
    const char *problem = csv_read_number(&file->table, cell(file, column), &number);

    if (problem || number < 0)
        refuse(file, column, problem ?: "is negative; correct it, or leave it empty");
    return number;
}

/* NaN if it is empty or 0. */
static double measured_amount(struct legacy_file *file, unsigned column)
{
    double number = amount(file, column);

    return number > 0 ? number : NAN;
}

static uint32_t count(struct legacy_file *file, unsigned column)
{
    double number = fmax(amount(file, column), 0);

    if (number <= INT32_MAX && number == floor(number))
        return (uint32_t)number;
    refuse(file, column, "is no count; write a whole number");
    return 0;
}

/* Only a date that starts with its year tells its month from its day. */
static void read_date(struct legacy_file *file, unsigned column)
{
    static const char *const forms[] = { "%Y-%m-%d %T", "%Y-%m-%dT%T", "%Y/%m/%d %T",
                                         "%Y-%m-%d %R", "%Y/%m/%d %R", "%Y-%m-%d" };

    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        struct tm time = { 0 };
        const char *rest = strptime(cell(file, column), forms[i], &time);

        if (rest && *rest == '.')
            rest += 1 + strspn(rest + 1, "0123456789");
        if (rest && !*rest && time.tm_year > 0) {
            strftime(file->date, sizeof(file->date), "%Y-%m-%dT%T", &time);
            return;
        }
    }
    refuse(file, column, "is no date that starts with its year; write 2025-12-31 23:59:00");
}

struct timestamp {
    char text[40];
};

/* Rows are dated in whole seconds. Of the runs of one name and date carm-roofline keeps one, and of
 * a roof's records with one date both tools take the first, which is the older. So each further row
 * of a `name` and a second is dated a microsecond later. */
static struct timestamp distinct_timestamp(struct legacy_file *file, const char *name)
{
    struct converted_file *output = file->output;
    char *key = text_format("%s %s", file->date, name);
    struct timestamp timestamp = { "" };

    if (!output->rows_by_second)
        output->rows_by_second = json_object_new_object();
    if (!key || !output->rows_by_second) {
        note_failure(file, -ENOMEM);
        free(key);
        return timestamp;
    }
    int earlier = json_object_get_int(json_object_object_get(output->rows_by_second, key));
    json_put_count(output->rows_by_second, key, (uint64_t)earlier + 1);
    if (earlier)
        snprintf(timestamp.text, sizeof(timestamp.text), "%s.%06d", file->date, earlier);
    else
        text_copy(timestamp.text, sizeof(timestamp.text), file->date);
    free(key);
    return timestamp;
}

static json_object *new_texts(const char *const *texts, size_t count)
{
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        json_put_text(list, NULL, texts[i]);
    return list;
}

static void share_key(json_object *object, json_object *owner, const char *key)
{
    json_put(object, key, json_object_get(json_object_object_get(owner, key)));
}

/* For its way back, carm-roofline needs all records of a file to have one source_name and one
 * metadata, which is the preamble in the order of `headers`, and each row to have its own index. */
static json_object *new_source(const struct legacy_file *file)
{
    struct converted_file *output = file->output;
    struct legacy_preamble metadata = legacy_preamble_from(&file->preamble, file->machine);
    json_object *source = json_object_new_object();
    const char *cells[ROOF_COLUMN_COUNT];
    unsigned count = 0;

    for (; file->headers[count]; count++)
        cells[count] = cell(file, count);
    json_put(source, "headers", new_texts(file->headers, count));
    json_put_text(source, "kind", file->is_roofline ? "roofline" : "applications");
    if (file->is_roofline)
        json_put(source, "metadata", new_texts(metadata.cells, ROOF_COLUMN_COUNT));
    if (file->preamble.count)
        json_put(source, "preamble",
                 new_texts((const char *const *)file->preamble.cells, file->preamble.count));
    json_put(source, "row", new_texts(cells, count));
    json_put_count(source, "row_index", ++output->rows);
    json_put_text(source, "source_name", text_base_name(file->table.path));
    if (!output->first_source)
        output->first_source = json_object_get(source);
    share_key(source, output->first_source, "metadata");
    share_key(source, output->first_source, "source_name");
    return source;
}

/* Takes the record and the source. */
static void store(struct legacy_file *file, json_object *record, json_object *source)
{
    json_put(record, "legacy_source", source);
    note_failure(file, json_write_line(file->output->stream, record));
    file->output->entries++;
}

static void put_run_id(json_object *metadata, const struct legacy_file *file)
{
    char index[24], id[RUN_ID_SIZE];

    snprintf(index, sizeof(index), "%zu", file->output->entries);
    digest_texts((const char *[]){ file->machine, index, file->date, cell(file, APP_NAME), NULL },
                 id, sizeof(id));
    json_put_text(metadata, "run_id", id);
}

/* The first tool stored its mixed benchmarks among the applications, and timed them in ms. */
static double read_seconds(struct legacy_file *file)
{
    double time = measured_amount(file, APP_SECONDS);

    return strcasecmp(cell(file, APP_METHOD), "MIX") == 0 ? time / 1000 : time;
}

static void convert_application(struct legacy_file *file)
{
    json_object *record = json_object_new_object();
    json_object *metadata = json_put(record, "metadata", json_object_new_object());
    json_object *points = json_put(record, "points", json_object_new_array());
    json_object *point = json_put(points, NULL, json_object_new_object());
    uint32_t threads = count(file, APP_THREADS);

    read_date(file, APP_DATE);
    json_put_text(record, "aggregation", "global");
    json_put_text(record, "format_version", "3.0");
    json_put(record, "optional_metrics", json_object_new_array());
    json_put_text(metadata, "command", "");
    json_put_text(metadata, "date", distinct_timestamp(file, cell(file, APP_NAME)).text);
    json_put_text(metadata, "isa", name_from_legacy(cell(file, APP_ISA)));
    json_put_text(metadata, "method", cell(file, APP_METHOD));
    json_put_text(metadata, "name", cell(file, APP_NAME));
    json_put_text(metadata, "notes", "converted from CSV");
    json_put_text(metadata, "precision", name_from_legacy(cell(file, APP_PRECISION)));
    put_run_id(metadata, file);
    json_put_real(point, "arithmetic_intensity", amount(file, APP_INTENSITY));
    json_put_real(point, "bandwidth", measured_amount(file, APP_GBPS) * 1e9);
    json_put_real(point, "flops_per_second", amount(file, APP_GFLOPS) * 1e9);
    json_put_text(point, "label", cell(file, APP_NAME));
    json_put(point, "optional_bytes", json_object_new_object());
    json_put(point, "optional_fractions", json_object_new_object());
    json_put_real(point, "runtime_s", read_seconds(file));
    if (threads) {
        json_put_count(metadata, "total_threads", threads);
        json_put_count(point, "num_threads", threads);
    }
    store(file, record, new_source(file));
}

/* The record of the rate in `column`; NULL if that was not measured. */
static json_object *start_benchmark(struct legacy_file *file, unsigned column,
                                    const char *timestamp)
{
    bool is_memory = column < ROOF_PEAK;
    double rate = amount(file, column);
    json_object *record = rate > 0 ? json_object_new_object() : NULL;

    json_put_real(record, is_memory ? "bandwidth_gbps" : "performance_gops", rate);
    json_put_text(record, "data_type", name_from_legacy(cell(file, ROOF_PRECISION)));
    json_put_real(record, "ipc", measured_amount(file, column + 1));
    json_put_text(record, "isa", name_from_legacy(cell(file, ROOF_ISA)));
    json_put_text(record, "machine", file->machine);
    json_put_count(record, "num_threads", count(file, ROOF_THREADS));
    json_put_text(record, "timestamp", timestamp);
    json_put_text(record, "type", is_memory ? "memory" : "arithmetic");
    return record;
}

static void check_roof(struct legacy_file *file, const char *ratio)
{
    struct access_pattern pattern;

    if (choice_index(name_from_legacy(cell(file, ROOF_ISA)), isa_names) < 0)
        refuse(file, ROOF_ISA, "is unknown; write one such as scalar, sse, avx2 or neon");
    if (choice_index(name_from_legacy(cell(file, ROOF_PRECISION)), data_type_names) < 0)
        refuse(file, ROOF_PRECISION, "is unknown; write sp or dp");
    if (count(file, ROOF_THREADS) == 0)
        refuse(file, ROOF_THREADS, "is no thread count; write a whole number from 1");
    if (!access_pattern_parse(ratio, &pattern))
        refuse(file, ROOF_LOADS, "and the stores make no ratio; write two counts up to 64");
    if (choice_index(cell(file, ROOF_OPERATION), operation_names) < 0)
        refuse(file, ROOF_OPERATION, "is unknown; write add, mul, div or fma");
}

static void convert_roof(struct legacy_file *file)
{
    uint32_t loads = count(file, ROOF_LOADS), stores = count(file, ROOF_STORES);
    char ratio[24], roof[96];

    snprintf(ratio, sizeof(ratio), "%u:%u", loads, stores);
    for (char *letter = cell(file, ROOF_OPERATION); *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    read_date(file, ROOF_DATE);
    check_roof(file, ratio);
    snprintf(roof, sizeof(roof), "%s %s %u", name_from_legacy(cell(file, ROOF_ISA)),
             name_from_legacy(cell(file, ROOF_PRECISION)), count(file, ROOF_THREADS));
    /* Reading a number gives it a decimal point, as it must have in the source. */
    for (unsigned column = ROOF_FIRST_LEVEL; column < ROOF_COLUMN_COUNT; column++)
        amount(file, column);
    struct timestamp timestamp = distinct_timestamp(file, roof);
    json_object *source = new_source(file);
    for (unsigned column = ROOF_FIRST_LEVEL; column < ROOF_COLUMN_COUNT; column += 2) {
        json_object *record = start_benchmark(file, column, timestamp.text);

        if (column < ROOF_PEAK) {
            const char *level = roof_level_names[legacy_levels[(column - ROOF_FIRST_LEVEL) / 2]];

            json_put_text(record, "cache_level", level);
            json_put_text(record, "load_store_ratio", ratio);
            json_put_text(record, "memory_level_name", level);
            json_put_count(record, "num_loads", loads);
            json_put_count(record, "num_stores", stores);
        } else {
            json_put_text(record, "operation",
                          column == ROOF_PEAK ? cell(file, ROOF_OPERATION) : "fma");
        }
        if (record)
            store(file, record, json_object_get(source));
    }
    json_object_put(source);
}

/* Takes in the row if it is one of those above the data, of which joined files have several.
 * Returns whether it was. */
static bool take_heading(struct legacy_file *file, const struct csv_row *row)
{
    size_t columns[ROOF_COLUMN_COUNT] = { 0 };

    if (legacy_is_preamble(row)) {
        file->preamble = *row;
        return true;
    }
    bool is_roofline = legacy_find_columns(row, &file->preamble, roofline_headers, columns) == 0;
    if (!is_roofline &&
        legacy_find_columns(row, &file->preamble, application_headers, columns) != 0)
        return !file->header;
    if (file->header && is_roofline != file->is_roofline)
        return false;
    file->header = row;
    file->is_roofline = is_roofline;
    file->headers = is_roofline ? roofline_headers : application_headers;
    memcpy(file->columns, columns, sizeof(columns));
    return true;
}

/* The file's name says the machine, since only one of the two kinds has it inside. */
static int open_output(struct conversion *conversion, struct legacy_file *file)
{
    const char *name = text_base_name(file->table.path);
    const char *end = strcasestr(name, file->is_roofline ? ROOFLINE_SUFFIX : APPLICATIONS_SUFFIX);

    if (end)
        file->machine = strndup(name, (size_t)(end - name));
    else if (file->preamble.count)
        file->machine = strdup(legacy_preamble_from(&file->preamble, "").cells[1]);
    else
        file->machine = strndup(name, strcspn(name, "."));
    if (!file->machine)
        return -ENOMEM;
    if (!results_name_is_safe(file->machine)) {
        log_error("%s names no machine; call it MACHINE" APPLICATIONS_SUFFIX
                  " or MACHINE" ROOFLINE_SUFFIX,
                  file->table.path);
        return -EINVAL;
    }
    file->output = conversion_file(
        conversion, text_format("%s/%s", file->machine,
                                file->is_roofline ? BENCHMARKS_FILE : APPLICATIONS_FILE));
    return file->output ? 0 : -ENOMEM;
}

/* Too few cells are a row that was cut; too many, a separator that shifted the rest. */
static int check_length(const struct legacy_file *file)
{
    const struct csv_row *row = file->row;
    size_t filled = row->count, needed = 0;

    while (!*row->cells[filled - 1])
        filled--;
    for (unsigned column = 0; file->headers[column]; column++)
        needed = MAX(needed, file->columns[column] + 1);
    if (row->count >= needed && filled <= file->header->count)
        return 0;
    log_error("%s, line %zu: it has %zu cells, and the header %zu; correct or remove the line",
              file->table.path, row->line, row->count, file->header->count);
    return -EINVAL;
}

static int convert_row(struct conversion *conversion, struct legacy_file *file)
{
    int result = check_length(file);

    if (result == 0 && !file->output)
        result = open_output(conversion, file);
    if (result)
        return result;
    if (file->is_roofline)
        convert_roof(file);
    else
        convert_application(file);
    return file->result;
}

static void explain_missing_header(const struct csv_table *table)
{
    for (const struct csv_row *row = table->rows; row < table->rows + table->count; row++) {
        const char *missing = legacy_missing_column(row);

        if (missing) {
            log_error("%s, line %zu: the header has no column '%s'; add it, if need be with empty "
                      "cells",
                      table->path, row->line, missing);
            return;
        }
    }
    log_error("%s has no header of the first CARM tool", table->path);
    log_hint("one starts Date,ISA,Precision,Threads,Loads; the other is "
             "Date,Method,Name,ISA,Precision,Threads,AI,Gflops,Bandwidth,Time");
}

int convert_csv(struct conversion *conversion, const char *path)
{
    struct legacy_file file = { 0 };

    file.result = csv_table_read(path, &file.table);
    for (size_t i = 0; file.result == 0 && i < file.table.count; i++) {
        file.row = &file.table.rows[i];
        if (!take_heading(&file, file.row))
            file.result = convert_row(conversion, &file);
    }
    if (file.result == 0 && !file.header) {
        explain_missing_header(&file.table);
        file.result = -EINVAL;
    }
    free(file.machine);
    csv_table_clear(&file.table);
    return file.result;
}
