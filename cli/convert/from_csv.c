/* The first CARM tool's rows, as records. Each record keeps its row, for the way back. */
#include <math.h>
#include <time.h>

#include "cli/convert/conversion.h"
#include "cli/convert/legacy.h"
#include "cli/formats/csv_reader.h"
#include "common/base/array.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "common/console/log.h"
#include "common/files/folder.h"
#include "common/files/json.h"
#include "common/files/jsonl.h"
#include "common/store/benchmarks.h"
#include "common/store/stored_runs.h"

struct legacy_file {
    struct csv_table table;
    bool is_roofline;
    const char *const *headers;
    const struct csv_row *header, *preamble; /* the second, "Name:...", may be NULL */
    size_t columns[ROOF_COLUMN_COUNT];       /* where the file has each of the headers */
    char *machine;
    struct converted_file *output;

    const struct csv_row *row; /* the one being read */
    char date[32];
    int result; /* its first failure */
};

static char *cell(const struct legacy_file *file, unsigned column)
{
    return csv_cell(file->row, file->columns[column]);
}

static void refuse(struct legacy_file *file, unsigned column, const char *problem)
{
    if (file->result == 0)
        log_error("%s, line %zu: %s '%s' %s", file->table.path, file->row->line,
                  file->headers[column], cell(file, column), problem);
    file->result = -EINVAL;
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

/* Takes the record. */
static void store(struct legacy_file *file, json_object *record)
{
    json_object *source = json_put(record, "legacy_source", json_object_new_object());
    json_object *headers = json_put(source, "headers", json_object_new_array());
    json_object *row = json_put(source, "row", json_object_new_array());
    json_object *preamble =
        file->preamble ? json_put(source, "preamble", json_object_new_array()) : NULL;

    for (unsigned column = 0; file->headers[column]; column++) {
        json_put_text(headers, NULL, file->headers[column]);
        json_put_text(row, NULL, cell(file, column));
    }
    for (size_t i = 0; preamble && i < file->preamble->count; i++)
        json_put_text(preamble, NULL, file->preamble->cells[i]);
    json_put_text(source, "kind", file->is_roofline ? "roofline" : "applications");
    json_put_count(source, "row_index", (uint64_t)(file->row - file->header));
    json_put_text(source, "source_name", text_base_name(file->table.path));
    int result = json_write_line(file->output->stream, record);
    file->result = file->result ?: result;
    file->output->entries++;
}

/* Without an id, two rows of one name and second would be taken for one run. */
static void put_run_id(json_object *metadata, const struct legacy_file *file)
{
    char index[24], id[RUN_ID_SIZE];

    snprintf(index, sizeof(index), "%zu", file->output->entries);
    digest_texts((const char *[]){ file->machine, index, file->date, cell(file, APP_NAME), NULL },
                 id, sizeof(id));
    json_put_text(metadata, "run_id", id);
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
    json_put_text(metadata, "date", file->date);
    json_put_text(metadata, "isa", name_from_legacy(cell(file, APP_ISA)));
    json_put_text(metadata, "method", cell(file, APP_METHOD));
    json_put_text(metadata, "name", cell(file, APP_NAME));
    json_put_text(metadata, "notes", "converted from CSV");
    json_put_text(metadata, "precision", name_from_legacy(cell(file, APP_PRECISION)));
    put_run_id(metadata, file);
    json_put_real(point, "arithmetic_intensity", amount(file, APP_INTENSITY));
    json_put_real(point, "bandwidth", amount(file, APP_GBPS) * 1e9 ?: NAN);
    json_put_real(point, "flops_per_second", amount(file, APP_GFLOPS) * 1e9);
    json_put_text(point, "label", cell(file, APP_NAME));
    json_put(point, "optional_bytes", json_object_new_object());
    json_put(point, "optional_fractions", json_object_new_object());
    json_put_real(point, "runtime_s", amount(file, APP_SECONDS) ?: NAN);
    if (threads) {
        json_put_count(metadata, "total_threads", threads);
        json_put_count(point, "num_threads", threads);
    }
    store(file, record);
}

/* The record of the rate in `column`; NULL if that was not measured. */
static json_object *start_benchmark(struct legacy_file *file, unsigned column)
{
    bool is_memory = column < ROOF_PEAK;
    double rate = amount(file, column);
    json_object *record = rate > 0 ? json_object_new_object() : NULL;

    json_put_real(record, is_memory ? "bandwidth_gbps" : "performance_gops", rate);
    json_put_text(record, "data_type", name_from_legacy(cell(file, ROOF_PRECISION)));
    json_put_real(record, "ipc", amount(file, column + 1) ?: NAN);
    json_put_text(record, "isa", name_from_legacy(cell(file, ROOF_ISA)));
    json_put_text(record, "machine", file->machine);
    json_put_count(record, "num_threads", count(file, ROOF_THREADS));
    json_put_text(record, "timestamp", file->date);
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
    char ratio[24];

    snprintf(ratio, sizeof(ratio), "%u:%u", loads, stores);
    read_date(file, ROOF_DATE);
    check_roof(file, ratio);
    for (unsigned column = ROOF_FIRST_LEVEL; column < ROOF_COLUMN_COUNT; column += 2) {
        json_object *record = start_benchmark(file, column);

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
            store(file, record);
    }
}

/* A header that repeats, as GB/s does, is taken in the order of the file. */
static bool find_columns(const struct csv_row *row, const char *const *headers, size_t *columns)
{
    for (size_t wanted = 0; headers[wanted]; wanted++) {
        size_t at = 0;

        for (size_t earlier = 0; earlier < wanted; earlier++)
            at = strcmp(headers[earlier], headers[wanted]) == 0 ? columns[earlier] + 1 : at;
        while (at < row->count && strcasecmp(row->cells[at], headers[wanted]) != 0)
            at++;
        if (at == row->count)
            return false;
        columns[wanted] = at;
    }
    return true;
}

/* Takes in the row if it is one of those above the data. Joined files have them several times. */
static bool take_heading(struct legacy_file *file, const struct csv_row *row)
{
    size_t columns[ROOF_COLUMN_COUNT] = { 0 };
    bool is_roofline = find_columns(row, roofline_headers, columns);

    if (strcasecmp(row->cells[0], "Name:") == 0) {
        file->preamble = row;
        return true;
    }
    if (!is_roofline && !find_columns(row, application_headers, columns))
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

    file->machine = !end && file->preamble
                        ? strdup(csv_cell(file->preamble, 1))
                        : strndup(name, (size_t)((end ?: strchrnul(name, '.')) - name));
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
        needed = file->columns[column] < needed ? needed : file->columns[column] + 1;
    if (row->count >= needed && filled <= file->header->count)
        return 0;
    log_error("%s, line %zu: it has %zu cells, and the header %zu; correct or remove the line",
              file->table.path, row->line, row->count, file->header->count);
    return -EINVAL;
}

int convert_csv(struct conversion *conversion, const char *path)
{
    struct legacy_file file = { 0 };

    file.result = csv_table_read(path, &file.table);
    for (size_t i = 0; file.result == 0 && i < file.table.count; i++) {
        file.row = &file.table.rows[i];
        if (take_heading(&file, file.row))
            continue;
        file.result = check_length(&file);
        if (file.result == 0 && !file.output)
            file.result = open_output(conversion, &file);
        if (file.result == 0)
            (file.is_roofline ? convert_roof : convert_application)(&file);
    }
    if (file.result == 0 && !file.header) {
        log_error("%s has no header of the first CARM tool", path);
        log_hint("one starts Date,ISA,Precision,Threads,Loads; the other is "
                 "Date,Method,Name,ISA,Precision,Threads,AI,Gflops,Bandwidth,Time");
        file.result = -EINVAL;
    }
    free(file.machine);
    csv_table_clear(&file.table);
    return file.result;
}
