#include "cli/convert/legacy.h"

#include <math.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/store/legacy_names.h"

const char *const application_headers[] = {
    "Date", "Method", "Name",      "ISA",  "Precision", "Threads",
    "AI",   "Gflops", "Bandwidth", "Time", NULL,
};

const char *const roofline_headers[] = {
    "Date",     "ISA",     "Precision", "Threads", "Loads",   "Stores", "Interleaved", "DRAM Bytes",
    "FP Inst.", "GB/s",    "I/Cycle",   "GB/s",    "I/Cycle", "GB/s",   "I/Cycle",     "GB/s",
    "I/Cycle",  "Gflop/s", "I/Cycle",   "Gflop/s", "I/Cycle", NULL,
};

const enum roof_level legacy_levels[] = { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM };

/* The preamble starts with this many cells: a label and a value for the machine and each cache. */
enum { LABELLED_CELLS = 2 * (1 + LEGACY_CACHE_COUNT) };

static const struct legacy_preamble blank_preamble = {
    { "Name:", "",     "L1 Size:", "0",  "L2 Size:", "0",      "L3 Size:",
      "0",     "",     "L1",       "L1", "L2",       "L2",     "L3",
      "L3",    "DRAM", "DRAM",     "FP", "FP",       "FP FMA", "FP_FMA" }
};

/* The first cell from `start` on that has the text; the row's count if none has. */
static size_t find_cell(const struct csv_row *row, size_t start, const char *text)
{
    while (start < row->count && strcasecmp(row->cells[start], text) != 0)
        start++;
    return start;
}

bool legacy_is_preamble(const struct csv_row *row)
{
    return find_cell(row, 0, "Name:") == 0 || find_cell(row, 0, "L1 Size:") < row->count;
}

struct legacy_preamble legacy_preamble_new(const char *machine,
                                           const char *const cache_kib[LEGACY_CACHE_COUNT])
{
    struct legacy_preamble preamble = blank_preamble;

    preamble.cells[1] = machine;
    for (size_t i = 0; i < LEGACY_CACHE_COUNT; i++)
        preamble.cells[3 + 2 * i] = cache_kib[i];
    return preamble;
}

struct legacy_preamble legacy_preamble_from(const struct csv_row *row, const char *machine)
{
    struct legacy_preamble preamble = blank_preamble;

    preamble.cells[1] = machine;
    for (size_t label = 0; label < LABELLED_CELLS; label += 2) {
        size_t found = find_cell(row, 0, preamble.cells[label]);

        if (found + 1 < row->count)
            preamble.cells[label + 1] = row->cells[found + 1];
    }
    return preamble;
}

/* The column with the header and the group of the roofline's column `wanted`, or header->count. */
static size_t find_by_group(const struct csv_row *header, const struct csv_row *preamble,
                            size_t wanted)
{
    const char *name = roofline_headers[wanted], *group = blank_preamble.cells[wanted];
    size_t at = find_cell(header, 0, name);

    while (at < header->count && strcasecmp(csv_cell(preamble, at), group) != 0)
        at = find_cell(header, at + 1, name);
    return at;
}

int legacy_find_columns(const struct csv_row *header, const struct csv_row *preamble,
                        const char *const *headers, size_t columns[ROOF_COLUMN_COUNT])
{
    for (size_t wanted = 0; headers[wanted]; wanted++) {
        size_t start = 0, at = header->count;

        for (size_t earlier = 0; earlier < wanted; earlier++) {
            if (strcmp(headers[earlier], headers[wanted]) == 0)
                start = columns[earlier] + 1;
        }
        if (headers == roofline_headers && wanted >= ROOF_FIRST_LEVEL)
            at = find_by_group(header, preamble, wanted);
        if (at == header->count)
            at = find_cell(header, start, headers[wanted]);
        if (at == header->count)
            return -ENOENT;
        columns[wanted] = at;
    }
    return 0;
}

static const char *first_missing(const struct csv_row *row, const char *const *headers)
{
    const char *missing = NULL;
    size_t wanted = 0, found = 0;

    for (; headers[wanted]; wanted++) {
        size_t at = find_cell(row, 0, headers[wanted]);

        /* A header that repeats needs a cell for each time. */
        for (size_t earlier = 0; earlier < wanted && at < row->count; earlier++) {
            if (strcmp(headers[earlier], headers[wanted]) == 0)
                at = find_cell(row, at + 1, headers[wanted]);
        }
        if (at < row->count)
            found++;
        else if (!missing)
            missing = headers[wanted];
    }
    return 2 * found > wanted ? missing : NULL;
}

const char *legacy_missing_column(const struct csv_row *row)
{
    const char *missing = first_missing(row, roofline_headers);

    return missing ? missing : first_missing(row, application_headers);
}

void legacy_put_date(struct csv_writer *csv, const char *timestamp)
{
    char date[sizeof("2000-01-01 00:00:00")];

    text_copy(date, sizeof(date), timestamp);
    char *separator = strchr(date, 'T');
    if (separator)
        *separator = ' ';
    csv_put_text(csv, date);
}

/* carm-roofline refuses an empty rate, so what is unknown is 0. */
static void put_rate(struct csv_writer *csv, struct legacy_rate rate, int digits)
{
    char text[32];

    snprintf(text, sizeof(text), "%.*g", digits, rate.rate / 1e9);
    csv_put_text(csv, text);
    snprintf(text, sizeof(text), "%.*g", digits, fmax(rate.per_cycle, 0));
    csv_put_text(csv, text);
}

static void put_row(struct csv_writer *csv, const struct legacy_roof *roof,
                    enum operation operation, int digits)
{
    legacy_put_date(csv, roof->timestamp);
    csv_put_text(csv, name_to_legacy(isa_names[roof->isa]));
    csv_put_text(csv, name_to_legacy(data_type_names[roof->type]));
    csv_put_number(csv, roof->threads);
    csv_put_number(csv, roof->pattern.loads);
    csv_put_number(csv, roof->pattern.stores);
    csv_put_text(csv, roof->is_interleaved ? "Yes" : "No");
    csv_put_number(csv, roof->dram_bytes);
    csv_put_text(csv, operation_names[operation]);
    for (size_t i = 0; i < LEGACY_LEVEL_COUNT; i++)
        put_rate(csv, roof->levels[legacy_levels[i]], digits);
    put_rate(csv, roof->peaks[operation], digits);
    put_rate(csv, roof->peaks[OP_FMA], digits);
    csv_end_row(csv);
}

size_t legacy_put_roof(struct csv_writer *csv, const struct legacy_roof *roof, int digits)
{
    size_t rows = 0;

    for (enum operation operation = 0; operation < OP_FMA; operation++) {
        if (roof->peaks[operation].rate > 0) {
            put_row(csv, roof, operation, digits);
            rows++;
        }
    }
    if (rows > 0)
        return rows;
    put_row(csv, roof, OP_FMA, digits);
    return 1;
}
