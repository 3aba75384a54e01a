/* The layout of the first CARM tool's two CSV files. In both, 0 stands for "not measured". */
#pragma once

#include "cli/formats/csv_reader.h"
#include "cli/formats/csv_writer.h"
#include "common/roofs/roof.h"

#define APPLICATIONS_SUFFIX "_applications.csv"
#define ROOFLINE_SUFFIX "_roofline.csv"

enum application_column {
    APP_DATE,
    APP_METHOD,
    APP_NAME,
    APP_ISA,
    APP_PRECISION,
    APP_THREADS,
    APP_INTENSITY,
    APP_GFLOPS,
    APP_GBPS,
    APP_SECONDS,
    APP_COLUMN_COUNT
};

enum { LEGACY_CACHE_COUNT = 3, LEGACY_LEVEL_COUNT };

/* Each rate is followed by its instructions per cycle. */
enum roofline_column {
    ROOF_DATE,
    ROOF_ISA,
    ROOF_PRECISION,
    ROOF_THREADS,
    ROOF_LOADS,
    ROOF_STORES,
    ROOF_INTERLEAVED,
    ROOF_DRAM_BYTES,
    ROOF_OPERATION,
    ROOF_FIRST_LEVEL,
    ROOF_PEAK = ROOF_FIRST_LEVEL + 2 * LEGACY_LEVEL_COUNT,
    ROOF_FMA_PEAK = ROOF_PEAK + 2,
    ROOF_COLUMN_COUNT = ROOF_FMA_PEAK + 2
};

/* In the order of the enums, NULL-terminated. */
extern const char *const application_headers[], *const roofline_headers[];

extern const enum roof_level legacy_levels[LEGACY_LEVEL_COUNT];

/* A roofline file's first row. It names the machine and the sizes of its caches, and then gives the
 * level or the operation of each rate. */
struct legacy_preamble {
    const char *cells[ROOF_COLUMN_COUNT + 1]; /* borrowed, NULL-terminated */
};

bool legacy_is_preamble(const struct csv_row *row);
struct legacy_preamble legacy_preamble_new(const char *machine,
                                           const char *const cache_kib[LEGACY_CACHE_COUNT]);

/* The values of `row` in their usual places. What it lacks is `machine`, or a size of 0. */
struct legacy_preamble legacy_preamble_from(const struct csv_row *row, const char *machine);

/* Sets where the row `header` has each of `headers`. Of those that repeat, as GB/s does, the
 * `preamble` tells which is which; without one they are taken in order. Returns 0, or -ENOENT if
 * one is missing. */
int legacy_find_columns(const struct csv_row *header, const struct csv_row *preamble,
                        const char *const *headers, size_t columns[ROOF_COLUMN_COUNT]);

/* If the row has most of the columns of one of the two headers, the first that it lacks. Otherwise
 * NULL. */
const char *legacy_missing_column(const struct csv_row *row);

/* Writes a record's date or timestamp in whole seconds. */
void legacy_put_date(struct csv_writer *csv, const char *timestamp);

struct legacy_rate {
    double rate;      /* bytes or operations per second */
    double per_cycle; /* instructions */
};

/* What one command measured of one roof, at one ratio of loads to stores. */
struct legacy_roof {
    const char *timestamp;
    enum isa isa;
    enum data_type type;
    uint32_t threads;
    struct access_pattern pattern;
    bool is_interleaved;
    double dram_bytes;
    struct legacy_rate levels[LEVEL_COUNT], peaks[OP_COUNT];
};

/* A row has room for one operation beside FMA, so this writes a row for each other one, and at
 * least one row. Rates get `digits` significant digits. Returns the number of rows. */
size_t legacy_put_roof(struct csv_writer *csv, const struct legacy_roof *roof, int digits);
